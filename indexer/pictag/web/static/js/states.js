// What stands in place of content that is loading, absent or out of reach.

import { h, prose } from "./dom.js";
import { icon } from "./icons.js";

const RETRY_MS = 4000;
const TITLES = {
  no_index: "No photos yet",
  engine_down: "The search engine is not answering",
  server_down: "The gallery has stopped",
  unauthorized: "This gallery needs its token",
  not_found: "Not found",
  bad_request: "That cannot be searched for",
};
// These end when the owner does something in a terminal, and the page should follow by itself.
const PASSING = ["no_index", "engine_down", "server_down"];

export function state(iconName, title, ...children) {
  return h("div.state", {}, icon(iconName), h("h1", {}, title), children);
}

export function loading(text = "Loading…") {
  return h("div.state.is-loading", { role: "status" }, h("span.spinner"), h("p", {}, text));
}

export function noPhotos(retry) {
  return failure({ code: "no_index" }, retry);
}

export function failure(error, retry) {
  const isPassing = PASSING.includes(error.code);
  const element = state(
    error.code === "no_index" ? "photo" : "warning",
    TITLES[error.code] ?? "That did not work",
    advice(error),
    isPassing && h("p.quiet", {}, "This page carries on by itself."),
    !isPassing && h("button.button", { type: "button", onclick: retry }, "Try again"),
  );
  const retryWhenSeen = () => requestAnimationFrame(() => element.isConnected && retry());
  if (isPassing) setTimeout(retryWhenSeen, RETRY_MS);
  return element;
}

function advice({ code, message }) {
  if (code === "no_index") {
    return [
      h("p", {}, "Index a folder of photos, with the same options as the gallery:"),
      h("pre", {}, "pictag index ~/Pictures"),
    ];
  }
  return [
    h("p", {}, prose(message)),
    code === "engine_down" && h("p", {}, prose("For pictag's own engine, run `pictag engine start`.")),
  ];
}

/** Fills `element` with what `build` makes, and shows the wait and any failure there too. */
export async function show(element, signal, build, waiting) {
  if (!element.firstChild) element.append(loading(waiting));
  try {
    const content = await build();
    if (!signal.aborted) element.replaceChildren(content);
  } catch (error) {
    if (!signal.aborted) element.replaceChildren(failure(error, () => show(element, signal, build)));
    if (!error.code && !signal.aborted) throw error;
  }
}
