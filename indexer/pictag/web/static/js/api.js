// The JSON API (docs/gallery.md).

import { changed, parameters, withQuery } from "./route.js";

// The cookie reaches every port of this host, so the API also wants this key, which only this port's pages can read.
const { key: newKey } = parameters();
if (newKey) {
  localStorage.setItem("key", newKey);
  history.replaceState(history.state, "", changed({ key: null }));
}

const key = () => localStorage.getItem("key") ?? "";

/** For an `img` or a link, which cannot send a header. */
export const signedUrl = (path, values) => withQuery(`/api/${path}`, { ...values, key: key() });

export class ApiError extends Error {
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

export const get = (path, values, signal) => request(withQuery(path, values), { signal });
export const remove = (path) => request(path, { method: "DELETE" });
export const pictureUrl = (id, kind = "thumbnail") => signedUrl(`photos/${encodeURIComponent(id)}/${kind}`);

export function post(path, body) {
  return request(path, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(body),
  });
}

/** Why a picture did not load, which an `img` does not tell. */
export async function pictureProblem(id) {
  return request(`photos/${encodeURIComponent(id)}/preview`, {}).then(
    () => null,
    (error) => error,
  );
}

async function request(path, options) {
  let response;
  try {
    const headers = { ...options.headers, "pictag-key": key() };
    response = await fetch(`/api/${path}`, { priority: "high", ...options, headers });
  } catch {
    options.signal?.throwIfAborted();
    throw new ApiError("server_down", "The gallery does not answer. Start it again with `pictag serve`.");
  }
  const body = await response.json().catch(() => null);
  options.signal?.throwIfAborted();
  if (response.ok) return body;
  const detail = body?.detail ?? `The gallery failed with status ${response.status}. Its terminal says why.`;
  throw new ApiError(body?.error ?? "failed", detail);
}
