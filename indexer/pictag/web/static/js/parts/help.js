import { html } from "../../vendor/preact.js";
import { Dialog } from "./dialogs.js";
import { Section } from "./text.js";

const KEYS = {
  Everywhere: [
    ["/", "Search"],
    ["1 2 3 4 5", "Photos, words, review, people, map"],
    ["U", "Undo"],
    ["T", "Light or dark"],
    ["?", "This help"],
  ],
  "In the grid": [
    ["← → ↑ ↓", "Move; with Shift, select"],
    ["Enter", "Open"],
    ["Space", "Select"],
    ["Ctrl+A Esc", "Select all, or none"],
    ["Y N", "Confirm or reject the word searched for"],
    ["A R", "Add or reject any word"],
    ["D", "Download the selection"],
  ],
  "In a review": [
    ["Y N", "Yes or no, and move on"],
    ["← →", "Move without answering"],
    ["Enter", "Open"],
    ["M", "More photos"],
    ["C", "Photo by photo: accept the tags"],
  ],
  "On a photo": [
    ["← →", "Previous, next"],
    ["↑ ↓", "Choose a word"],
    ["Y N", "Confirm or reject it, or else the word searched for"],
    ["Enter", "Why it was given"],
    ["A", "Add a word"],
    ["S D", "Similar photos, download"],
    ["Z F I", "Zoom, mark the faces, hide the details"],
    ["Esc", "Close"],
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

export function Help({ close }) {
  const table = (title, rows, mark) => html`<${Section} title=${title}>
    <dl>${rows.map(([term, meaning]) => html`<dt>${mark(term)}</dt><dd>${meaning}</dd>`)}</dl>
  <//>`;
  const keys = (names) => names.split(" ").map((name) => html`<kbd>${name}</kbd>`);
  return html`<${Dialog} title="Keys and search" kind="help" close=${close}>
    <div class="columns">
      ${Object.entries(KEYS).map(([title, rows]) => table(title, rows, keys))}
      ${table("In the search box", SYNTAX, (text) => html`<code>${text}</code>`)}
    </div>
  <//>`;
}
