import { openDialog } from "./dialogs.js";
import { h, section } from "./dom.js";

const KEYS = {
  Everywhere: [
    ["/", "Search"],
    ["1 2 3", "Photos, words, review"],
    ["U", "Undo"],
    ["T", "Light or dark"],
    ["?", "This help"],
  ],
  "In the grid": [
    ["← → ↑ ↓", "Move; with Shift, select"],
    ["Enter", "Open"],
    ["Space", "Select"],
    ["Ctrl+A Esc", "Select all that is loaded, or none"],
    ["Y N", "Confirm or reject the word searched for"],
    ["A R", "Add or reject any word"],
  ],
  "In a review": [
    ["Y N", "Yes or no, and move on"],
    ["← →", "Move without answering"],
    ["Enter", "Open"],
    ["M", "More photos"],
  ],
  "On a photo": [
    ["← →", "Previous, next"],
    ["↑ ↓", "Choose a word"],
    ["Y N", "Confirm or reject it, or else the word searched for"],
    ["Enter", "Why it was given"],
    ["A", "Add a word"],
    ["S", "Similar photos"],
    ["Z I Esc", "Zoom, hide the details, close"],
  ],
};
const SYNTAX = [
  ["a dog on a beach", "Words or a sentence"],
  ['"new york" -night', "A phrase; without a word"],
  ["cat OR dog", "Either"],
  ["tag:dog keyword:Rex", "The model's word, or yours"],
  ["folder:Italy camera:fuji", "Where it is, what took it"],
  ["last summer, 17 May 2019", "When"],
  ["dog in Italy, near:Paris,5km", "Where"],
  ["person:Anna", "Only as a person"],
  ["text:bakery kind:video", "Printed in it; only videos"],
];

export function showHelp() {
  const table = (rows, mark) =>
    h(
      "dl",
      {},
      rows.map(([term, meaning]) => [h("dt", {}, mark(term)), h("dd", {}, meaning)]),
    );
  const keys = (names) => names.split(" ").map((name) => h("kbd", {}, name));
  openDialog(
    "Keys and search",
    "help",
    h(
      "div.columns",
      {},
      Object.entries(KEYS).map(([title, rows]) => section(title, table(rows, keys))),
      section(
        "In the search box",
        table(SYNTAX, (text) => h("code", {}, text)),
      ),
    ),
  );
}
