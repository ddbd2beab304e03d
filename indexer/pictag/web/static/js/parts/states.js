// What stands in place of content that is loading, absent or out of reach.

import { html } from "../../vendor/preact.js";
import { poll } from "../state/answers.js";
import { Icon } from "./icons.js";
import { prose } from "./text.js";

export const TITLES = {
  engine_down: "The search engine is not answering",
  server_down: "The gallery has stopped",
  unauthorized: "This gallery needs its token",
  not_found: "Not found",
  bad_request: "That cannot be searched for",
};

export function State({ icon, title, children }) {
  return html`<div class="state"><${Icon} name=${icon} /><h1>${title}</h1>${children}</div>`;
}

export function Loading({ text = "Loading…" }) {
  return html`<div class="state is-loading" role="status"><span class="spinner" /><p>${text}</p></div>`;
}

/** In place of an answer that has no data. */
export function Awaited({ answer: { error }, text }) {
  if (!error) return html`<${Loading} text=${text} />`;
  return html`<${State} icon="warning" title=${TITLES[error.code] ?? "That did not work"}>
    <p>${prose(error.message)}</p>
    ${
      error.isPassing
        ? html`<p class="quiet">This page carries on by itself.</p>`
        : html`<button class="button" type="button" onClick=${() => poll(true)}>Try again</button>`
    }
  <//>`;
}
