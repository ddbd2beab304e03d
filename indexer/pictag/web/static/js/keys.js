// Keyboard shortcuts.

/** The name of a key as the tables of shortcuts spell it, or null where the key belongs to the browser. */
export function keyName(event) {
  const { target, key } = event;
  if (event.defaultPrevented || event.isComposing || event.altKey || !key) return null;
  if (target.closest?.("input, select, textarea, dialog")) return null;
  if ((key === "Enter" || key === " ") && target.closest?.("button, summary")) return null;
  const name = key.length === 1 ? key.toLowerCase() : key;
  return event.ctrlKey || event.metaKey ? `Ctrl+${name}` : name;
}

/** Runs the key's action from the first table that has one. An action that returns false passes the key on. */
export function dispatchKey(event, ...tables) {
  const name = keyName(event);
  // A key that is held down may move, but must not judge photo after photo.
  if (name === null || (event.repeat && !/^(Arrow|Page)/.test(name))) return;
  for (const table of tables) {
    if (table?.[name] && table[name](event) !== false) return event.preventDefault();
  }
}
