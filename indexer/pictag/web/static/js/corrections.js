// Confirming, rejecting and undoing. The page shows each at once, and takes it back if it cannot be saved.

import * as api from "./api.js";
import { count, quoted } from "./format.js";
import { toast } from "./toasts.js";

const DONE = { confirm: "Confirmed", reject: "Rejected", forget: "Cleared" };

/** `change`: the list of corrections is another. `saved`: the server has caught up with it. */
export const corrections = new EventTarget();

const made = [];
// One request at a time, so that the server sees them in the order in which they were made.
let queue = Promise.resolve();
let unsaved = 0;

/** The latest correction of a photo after the time `since`, of one word or of any. */
export function latest(id, since, word) {
  return made.findLast((own) => own.time >= since && own.ids.has(id) && (!word || sameWord(own.word, word)));
}

export const pending = (id) => made.filter((own) => !own.id && own.ids.has(id));
export const sameWord = (one, other) => one.toLowerCase() === other.toLowerCase();
export const settled = () => queue;

export function correct(ids, word, verdict) {
  const correction = { ids: new Set(ids), word, verdict, time: performance.now() };
  made.push(correction);
  const message = toast(`${DONE[verdict]} ${describe(correction)}`, { action: { label: "Undo", run: undo } });
  send(
    async () => Object.assign(correction, await api.post("corrections", { ids, word, verdict })),
    (error) => {
      if (made.includes(correction)) made.splice(made.indexOf(correction), 1);
      message.remove();
      toast(`${quoted(word)} was not saved. ${error.message}`, { isFailure: true });
    },
  );
}

export function undo() {
  const correction = made.pop();
  if (!correction) return void toast("There is nothing to undo.");
  const place = made.length;
  const message = toast(`Undid ${describe(correction)}`);
  send(
    () => correction.id && api.remove(`corrections/${correction.id}`),
    (error) => {
      if (error.code !== "not_found") made.splice(place, 0, correction);
      message.remove();
      toast(`${quoted(correction.word)} was not undone. ${error.message}`, { isFailure: true });
    },
    correction,
  );
}

function send(request, onFailure, undone) {
  unsaved += 1;
  corrections.dispatchEvent(new CustomEvent("change", { detail: { undone } }));
  queue = queue
    .then(request)
    .catch((error) => {
      onFailure(error);
      corrections.dispatchEvent(new CustomEvent("change", { detail: {} }));
    })
    .then(() => {
      unsaved -= 1;
      if (!unsaved) corrections.dispatchEvent(new Event("saved"));
    });
}

function describe({ word, ids }) {
  return ids.size > 1 ? `${quoted(word)} on ${count(ids.size)}` : quoted(word);
}

addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
