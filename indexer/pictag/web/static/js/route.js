// The address holds all that is on show: the page, its search, and the open photo.

export const router = new EventTarget();

export const parameters = () => Object.fromEntries(new URLSearchParams(location.search));
export const searchUrl = (q) => withQuery("/", { q });
export const wordUrl = (word) => withQuery("/words", { word });
export const reviewUrl = (word) => withQuery("/review", { word });

/** The current address with some parameters changed. Null removes one. */
export const changed = (changes) => withQuery(location.pathname, { ...parameters(), ...changes });

export function withQuery(path, values = {}) {
  const query = String(new URLSearchParams(Object.entries(values).filter(([, value]) => value)));
  return query ? `${path}?${query}` : path;
}

/** Each entry of the history knows how many photos deep it is, so that closing the photo goes back past all. */
export function go(url, { replace = false } = {}) {
  const isSame = url === location.pathname + location.search;
  const isPhoto = new URL(url, location.href).searchParams.has("photo");
  const { depth = 0 } = history.state ?? {};
  // A photo that the page was loaded with has no entry before it to go back to.
  const deeper = isPhoto && (depth || !parameters().photo) ? depth + 1 : 0;
  if (replace || isSame) history.replaceState(history.state, "", url);
  else history.pushState({ depth: deeper }, "", url);
  router.dispatchEvent(new CustomEvent("change", { detail: { isRepeat: isSame && !isPhoto } }));
}

export function closePhoto() {
  if (history.state?.depth) history.go(-history.state.depth);
  else go(changed({ photo: null }), { replace: true });
}

addEventListener("popstate", () =>
  router.dispatchEvent(new CustomEvent("change", { detail: { isBack: true } })),
);
