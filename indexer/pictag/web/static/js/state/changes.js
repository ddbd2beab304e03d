// What the owner has changed since the page was opened, and its undoing. No change is shown as made before the server
// has said so: until then, and until the page's answers include it, it is only "saving".

import { signal } from "../../vendor/preact.js";
import { count, quoted } from "../parts/format.js";
import { epoch, poll } from "./answers.js";
import * as api from "./api.js";

const DONE = { confirm: "Confirmed", reject: "Rejected", forget: "Cleared" };
const DOING = { confirm: "Confirming", reject: "Rejecting", forget: "Clearing" };
// As many as the server can undo.
const KEPT = 200;

/** Oldest first. Each one's `state` is `saving`, `saved`, `failed`, `undoing` or `undone`. */
export const changes = signal([]);
/** `{text, canUndo}` and `{text}`: the last thing that was done, and the last that could not be. */
export const message = signal(null);
export const failure = signal(null);

// One request at a time, so that the server sees them in the order in which they were made.
let queue = Promise.resolve();

export const sameWord = (one, other) => one.toLowerCase() === other.toLowerCase();
export const isUnderWay = ({ state }) => state === "saving" || state === "undoing";

/** The changes that an answer does not show yet, of one photo or of any. */
export function unseen(answer, id) {
  const isUnseen = (own) => isUnderWay(own) || (own.state !== "failed" && answer.epoch <= own.epoch);
  return changes.value.filter((own) => (!id || own.ids.has(id)) && isUnseen(own));
}

/** What Undo is about. A change that failed counts too, or Undo would take back an earlier one in its place. */
export const lastChange = () => changes.value.findLast((own) => !own.isTakenBack);

export function correct(ids, word, verdict) {
  const subject = ids.length > 1 ? `${quoted(word)} on ${count(ids.length)}` : quoted(word);
  const names = { subject, doing: `${DOING[verdict]} ${subject}`, done: `${DONE[verdict]} ${subject}` };
  return change({ ids, word, verdict, ...names }, "corrections", { ids, word, verdict });
}

/** POSTs it, and resolves to whether it was saved. `subject` starts a sentence, as in "… was not saved". */
export function change({ ids = [], doing = "Saving", ...about }, path, body) {
  const own = { ...about, ids: new Set(ids), state: "saving", time: performance.now() };
  changes.value = [...changes.value.slice(1 - KEPT), own];
  message.value = { text: `${doing}…`, isBusy: true };
  return send(
    async () => {
      const { id } = await api.post(path, body);
      // A repeat that changes nothing gets the first one's id, and is undone once.
      if (id) changes.value = changes.value.filter((other) => other.id !== id);
      update(own, { id, state: "saved", epoch: epoch.value });
      message.value = { text: own.done, canUndo: Boolean(id) && own === lastChange() };
    },
    (error) => {
      update(own, { state: "failed" });
      return `${own.subject} was not saved. ${error.message}`;
    },
  );
}

export function undo() {
  const own = lastChange();
  if (!own) return void (message.value = { text: "There is nothing to undo." });
  update(own, { isTakenBack: true });
  send(
    async () => {
      if (!own.id) {
        const why = own.state === "failed" ? "was not saved, so nothing was undone" : "cannot be undone";
        return void (message.value = { text: `${own.subject} ${why}.` });
      }
      update(own, { state: "undoing" });
      await api.remove(`corrections/${own.id}`);
      update(own, { state: "undone", epoch: epoch.value, undoneAt: performance.now() });
      message.value = { text: `Undone: ${own.done}` };
    },
    (error) => {
      update(own, { state: "saved", isTakenBack: error.code === "not_found" });
      return `${own.subject} was not undone. ${error.message}`;
    },
  );
}

/** For a request that changes nothing in the index. */
export function reporting(request) {
  return request.catch((error) => void (failure.value = { text: error.message }));
}

function update(own, fields) {
  Object.assign(own, fields);
  changes.value = [...changes.value];
}

function send(request, explain) {
  const sent = queue.then(request).then(
    () => true,
    (error) => {
      [message.value, failure.value] = [null, { text: explain(error) }];
      return false;
    },
  );
  queue = sent;
  // Even a request that failed may have been carried out.
  return sent.finally(() => void poll(true));
}

addEventListener("beforeunload", (event) => changes.value.some(isUnderWay) && event.preventDefault());
