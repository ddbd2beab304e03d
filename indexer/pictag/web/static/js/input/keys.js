// Keyboard shortcuts.

import { createContext, useContext, useLayoutEffect, useRef } from "../../vendor/preact.js";
import { route } from "../state/route.js";

/** `page`, `viewer` or `everywhere`. A page's keys rest while a photo covers it. */
export const Layer = createContext("page");
const tables = [];

/** While the component is on show, its keys run their actions. An action that returns false passes the key on. */
export function useKeys(keys, layer = useContext(Layer)) {
  const table = useRef(null);
  table.current = { keys, layer };
  useLayoutEffect(() => {
    tables.push(table);
    return () => tables.splice(tables.indexOf(table), 1);
  }, []);
}

/** The name of a key as the tables spell it, or null where the key belongs to the browser. */
function keyName(event) {
  const { target, key } = event;
  if (event.defaultPrevented || event.isComposing || event.altKey || !key) return null;
  if (target.closest?.("input:not([type=checkbox]), select, textarea, dialog:not(.viewer)")) return null;
  if ((key === "Enter" || key === " ") && target.closest?.("button, summary, input")) return null;
  if (key !== "Escape" && target.closest?.("video")) return null;
  const name = key.length === 1 ? key.toLowerCase() : key;
  return event.ctrlKey || event.metaKey ? `Ctrl+${name}` : name;
}

addEventListener("keydown", (event) => {
  const name = keyName(event);
  // A key that is held down may move, but must not judge photo after photo.
  if (name === null || (event.repeat && !/^(Arrow|Page)/.test(name))) return;
  for (const layer of [route.value.photo ? "viewer" : "page", "everywhere"]) {
    for (const { current } of tables) {
      const action = current.layer === layer && current.keys[name];
      if (action && action(event) !== false) return event.preventDefault();
    }
  }
});
