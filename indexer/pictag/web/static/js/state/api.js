// The JSON API (docs/gallery.md).

import { changed, go, route, withQuery } from "./route.js";

// The cookie reaches every port of this host, so the API also wants this key, which only this port's pages can read.
if (route.value.key) {
  localStorage.setItem("key", route.value.key);
  go(changed({ key: null }), { replace: true });
}

const key = () => localStorage.getItem("key") ?? "";

/** For an `img` or a link, which cannot send a header. */
export const signedUrl = (path, values) => withQuery(`/api/${path}`, { ...values, key: key() });
export const pictureUrl = (id, kind = "thumbnail") => signedUrl(`photos/${encodeURIComponent(id)}/${kind}`);

export class ApiError extends Error {
  constructor(code, message) {
    super(message);
    this.code = code;
  }

  /** Whether it ends when the owner does something in a terminal, which the page then notices. */
  get isPassing() {
    return ["engine_down", "server_down"].includes(this.code);
  }
}

export const get = (path, values, signal) => json(withQuery(path, values), { signal });
export const remove = (path) => json(path, { method: "DELETE" });

export function post(path, body) {
  const headers = { "content-type": "application/json" };
  return json(path, { method: "POST", headers, body: JSON.stringify(body) });
}

/** Fails as a request for the file would, which neither an `img` nor a download tells. */
export async function check(path) {
  await (await request(path, { cache: "no-store" })).body?.cancel();
}

export function save(url) {
  Object.assign(document.createElement("a"), { href: url, download: "" }).click();
}

async function json(path, options) {
  const response = await request(path, options);
  return response.status === 204 ? null : response.json().catch(noAnswer);
}

async function request(path, options) {
  const headers = { ...options.headers, "pictag-key": key() };
  const response = await fetch(`/api/${path}`, { priority: "high", ...options, headers }).catch(noAnswer);
  if (response.ok) return response;
  const body = await response.json().catch(() => null);
  const detail = body?.detail ?? `The gallery failed with status ${response.status}. Its terminal says why.`;
  throw new ApiError(body?.error ?? "failed", detail);
}

function noAnswer() {
  throw new ApiError("server_down", "The gallery does not answer. Start it again with `pictag serve`.");
}
