// All that a page shows is the server's answer to a question. Nothing is patched in place, and nothing is kept that is
// not on show. When the index changes, by whatever program, a new epoch begins and every question is asked again.

import { batch, signal, useLayoutEffect, useState } from "../../vendor/preact.js";
import * as api from "./api.js";
import { withQuery } from "./route.js";

const POLL_MS = 1500;

export const epoch = signal(0);
/** The last `/api/status`, or null if there is none to be had. `outage` then says why. */
export const status = signal(null);
export const outage = signal(null);
/** `/api/session`: what this browser may do, and the scan that it started. */
export const session = signal(null);

let known, timer;
let polls = 0;
let isOwed = false;

/** Look at the index now. With `hasChanged`, an epoch begins whatever it says. */
export async function poll(hasChanged = false) {
  clearTimeout(timer);
  isOwed ||= hasChanged;
  const number = ++polls;
  const [now, own] = await Promise.allSettled([api.get("status"), api.get("session")]);
  if (number !== polls) return;
  const state = now.reason?.code ?? `${now.value.revision} ${now.value.learning}`;
  batch(() => {
    [status.value, outage.value] = [now.value ?? null, now.reason ?? null];
    if (own.value) session.value = own.value;
    // While nothing answers, what was last known stays on show, below a notice.
    if (!now.reason?.isPassing && (isOwed || state !== known)) [epoch.value, isOwed] = [epoch.value + 1, false];
  });
  known = state;
  timer = setTimeout(() => document.hidden || poll(), POLL_MS);
}

/** An outage may be too short for a poll to see it. */
export function retryLater(error) {
  isOwed ||= error.isPassing;
}

/**
 * `{data, error, values, epoch, isLoading}`, where `values` and `epoch` are those with which `data` was asked for.
 * A false `path` asks nothing. With `keep`, the last question's data stays until this one's has come.
 */
export function useAnswer(path, values = {}, { keep = false, pause = 0 } = {}) {
  const url = path && withQuery(path, values);
  const [answer, setAnswer] = useState({});
  useLayoutEffect(() => {
    if (!url) return;
    const lifetime = new AbortController();
    let asked, isAsking, unsubscribe;
    // One request at a time, and none cut off: during a scan, epochs may pass faster than it is answered.
    async function ask() {
      if (isAsking) return;
      isAsking = true;
      while (asked !== epoch.peek()) {
        const about = { url, values, epoch: (asked = epoch.peek()) };
        const [{ value: data, reason: error }] = await Promise.allSettled([api.get(url, {}, lifetime.signal)]);
        if (lifetime.signal.aborted) return;
        if (error) retryLater(error);
        setAnswer((last) => (error?.isPassing && last.url === url && last.data ? last : { ...about, data, error }));
      }
      isAsking = false;
    }
    const start = setTimeout(() => (unsubscribe = epoch.subscribe(ask)), pause);
    return () => {
      clearTimeout(start);
      unsubscribe?.();
      lifetime.abort();
    };
  }, [url]);
  if (url && answer.url === url) return answer;
  return { ...(keep && url && answer.data && answer), isLoading: Boolean(url) };
}

document.addEventListener("visibilitychange", () => document.hidden || poll());
