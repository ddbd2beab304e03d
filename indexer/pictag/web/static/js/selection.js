// What can be done to the photos that are selected in the grid.

import { correct } from "./corrections.js";
import { askWord } from "./dialogs.js";
import { h, refill } from "./dom.js";
import { count, number, quoted } from "./format.js";
import { icon, iconButton } from "./icons.js";
import { toast } from "./toasts.js";

/** `word` is the one that was searched for, if the search is for one word. */
export function selectionBar(grid, word) {
  const element = h("div.selection", { role: "toolbar", "aria-label": "Selection", hidden: true });

  function judge(verdict, known) {
    const ids = grid.targets;
    const apply = (chosen) => {
      correct(ids, chosen, verdict);
      grid.select([]);
    };
    if (!ids.length) toast("Select photos first: click their circles, or use the arrow keys and Space.");
    else if (known) apply(known);
    else
      askWord(`${verdict === "confirm" ? "Add a word to" : "Reject a word on"} ${count(ids.length)}`, apply);
  }

  const keys = {
    y: () => judge("confirm", word),
    n: () => judge("reject", word),
    a: () => judge("confirm"),
    r: () => judge("reject"),
  };
  const action = (key, name, label, text) =>
    h(
      "button.button",
      { type: "button", "aria-label": label, title: `${label} (${key.toUpperCase()})`, onclick: keys[key] },
      icon(name),
      h("span", {}, text),
    );

  function draw() {
    element.hidden = !grid.selected.size;
    refill(
      element,
      iconButton("cross", "Select none", () => grid.select([]), { key: "Esc" }),
      h("strong", {}, `${number(grid.selected.size)} selected`),
      word && action("y", "check", `Confirm ${quoted(word)}`, word),
      word && action("n", "cross", `Reject ${quoted(word)}`, `not ${word}`),
      action("a", "plus", "Add a word", "Add…"),
      action("r", "cross", "Reject a word", "Reject…"),
    );
  }

  return { element, keys, draw };
}
