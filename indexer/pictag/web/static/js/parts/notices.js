// What goes on beside the page: an outage, a scan, the learning, and how the last change went.

import { html, useEffect } from "../../vendor/preact.js";
import { outage, session, status } from "../state/answers.js";
import { failure, lastChange, message, undo } from "../state/changes.js";
import { number } from "./format.js";
import { IconButton } from "./icons.js";
import { TITLES } from "./states.js";
import { prose } from "./text.js";

const SHOWN_MS = 6000;

export function Toasts() {
  const [done, failed] = [message.value, failure.value];
  useEffect(() => {
    const timer = done && !done.isBusy && setTimeout(() => (message.value = null), SHOWN_MS);
    return () => clearTimeout(timer);
  }, [done]);
  return html`<div class="toasts" role="status">
    ${
      failed &&
      html`<div class="toast is-failure" role="alert">
      <span>${prose(failed.text)}</span>
      <${IconButton} name="cross" label="Dismiss" onClick=${() => (failure.value = null)} />
    </div>`
    }
    ${
      done &&
      html`<div class="toast">
      <span>${done.text}</span>${done.canUndo && html`<button type="button" onClick=${undo}>Undo</button>`}
    </div>`
    }
  </div>`;
}

/** It stays for as long as there is something to undo. */
export function UndoButton() {
  const last = lastChange();
  const label = last?.id && `Undo: ${last.done}`;
  return label ? html`<${IconButton} name="undo" label=${label} shortcut="U" onClick=${undo} />` : null;
}

export function LearningSign() {
  const title = "Your corrections are saved, and are being applied to the other photos.";
  return (
    status.value?.learning &&
    html`<span class="learning" title=${title}><span class="spinner" /><span>Learning</span></span>`
  );
}

export function OutageBanner() {
  const [error, unlearnt] = [outage.value, status.value?.failure];
  const banner = (text) => html`<p class="banner is-failure" role="status">${prose(text)}</p>`;
  if (unlearnt) return banner(`Your corrections are saved, but have not reached the other photos. ${unlearnt}`);
  if (!error || error.code === "no_index") return null;
  const remedy = {
    engine_down: "For pictag's own engine, run `pictag engine start`.",
    server_down: "Start it again with `pictag serve`.",
    unauthorized: "Open the address that `pictag serve` printed.",
  };
  const title = TITLES[error.code] ?? "The index cannot be read";
  return banner(
    `${title}. Nothing can be saved, and this page may be out of date. ${remedy[error.code] ?? error.message}`,
  );
}

export function ScanBanner() {
  const scan = session.value?.scan;
  return scan?.state === "running" && html`<a class="banner" href="/folders"><${ScanProgress} scan=${scan} /></a>`;
}

export function ScanProgress({ scan: { task, done, total, unit } }) {
  const amount = (value) => (/^b(ytes?)?$/i.test(unit) ? `${number(Math.round(value / 1e6))} MB` : number(value));
  const title = task || "Starting";
  return html`<span class="progress">
    <span>${title}${total ? `: ${amount(done)} of ${amount(total)}` : done ? `: ${amount(done)}` : "…"}</span>
    ${total ? html`<progress aria-label=${title} max=${total} value=${done} />` : html`<span class="spinner" />`}
  </span>`;
}
