// The sign that corrections are still spreading to other photos.

import * as api from "./api.js";
import { corrections } from "./corrections.js";
import { h } from "./dom.js";
import { toast } from "./toasts.js";

const POLL_MS = 1000;

/** `done`: every photo has been tagged again. */
export const learning = new EventTarget();
export const learningSign = h(
  "span.learning",
  { hidden: true, title: "Your corrections are saved, and are being applied to the other photos." },
  h("span.spinner"),
  h("span", {}, "Learning"),
);

let timer;

async function poll() {
  const status = await api.get("status").catch(() => null);
  const wasLearning = !learningSign.hidden;
  learningSign.hidden = !status?.learning;
  clearTimeout(timer);
  if (status?.learning) timer = setTimeout(poll, POLL_MS);
  else if (wasLearning && status?.failure) {
    toast(`Your corrections are saved, but have not reached the other photos. ${status.failure}`, {
      isFailure: true,
    });
  } else if (wasLearning && status) learning.dispatchEvent(new Event("done"));
}

corrections.addEventListener("saved", poll);
poll();
