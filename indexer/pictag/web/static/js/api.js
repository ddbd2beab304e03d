// The JSON API (docs/gallery.md).

import { withQuery } from "./route.js";

export class ApiError extends Error {
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

export const get = (path, parameters, signal) => request(withQuery(path, parameters), { signal });
export const remove = (path) => request(path, { method: "DELETE" });
export const pictureUrl = (id, kind = "thumbnail") => `/api/photos/${encodeURIComponent(id)}/${kind}`;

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
    response = await fetch(`/api/${path}`, { priority: "high", ...options });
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
