// The address holds all that is on show: the page, its search and filters, and the open photo.

import { signal } from "../../vendor/preact.js";

const read = () => ({ path: location.pathname, ...Object.fromEntries(new URLSearchParams(location.search)) });

/** The page's `path`, and each parameter under its name. */
export const route = signal(read());

export function withQuery(path, values = {}) {
  const given = Object.entries(values).filter(([, value]) => value || value === 0);
  return given.length ? `${path}?${new URLSearchParams(given)}` : path;
}

/** The current address with some parameters changed. Null removes one. */
export function changed(changes) {
  const { path, ...parameters } = route.value;
  return withQuery(path, { ...parameters, ...changes });
}

export const searchUrl = (q) => withQuery("/", { q });
export const wordUrl = (word) => withQuery("/words", { word });
export const reviewUrl = (word) => withQuery("/review", { word });

/** A term of the query language that means this very text, whatever it holds. */
export const term = (field, text) => `${field ? `${field}:` : ""}"${text.replaceAll('"', '""')}"`;

/**
 * With `stay`, or if only the photo changes, the page is not scrolled.
 * Each entry of the history knows how many photos deep it is, so that closing the photo goes back past all.
 */
export function go(url, { replace = false, stay = replace } = {}) {
  const [page, hadPhoto] = [changed({ photo: null }), route.value.photo];
  const { depth = 0 } = history.state ?? {};
  if (replace || url === location.pathname + location.search) history.replaceState(history.state, "", url);
  else {
    savePlace();
    // A photo that the page was loaded with has no entry before it to go back to.
    const isDeeper = new URL(url, location.href).searchParams.has("photo") && (depth || !hadPhoto);
    history.pushState({ depth: isDeeper ? depth + 1 : 0, top: scrollY }, "", url);
  }
  route.value = read();
  if (!stay && page !== changed({ photo: null })) scrollBack(0);
}

export function closePhoto() {
  if (history.state?.depth) history.go(-history.state.depth);
  else go(changed({ photo: null }), { replace: true });
}

let wanted = null;
let saving;

function savePlace() {
  clearTimeout(saving);
  if (wanted === null) history.replaceState({ ...history.state, top: scrollY }, "");
}

/** The page may be too short until its content has come. */
function scrollBack(top) {
  if (top === null) return;
  scrollTo(0, top);
  wanted = Math.abs(scrollY - top) > 1 ? top : null;
}

/** Whether a click on a link is meant for this tab. */
const isPlain = (click) => !(click.button || click.ctrlKey || click.metaKey || click.shiftKey || click.altKey);

history.scrollRestoration = "manual";
scrollBack(history.state?.top ?? 0);
new ResizeObserver(() => scrollBack(wanted)).observe(document.body);
for (const type of ["wheel", "pointerdown", "keydown"]) {
  addEventListener(type, () => (wanted = null), { passive: true, capture: true });
}
addEventListener("scroll", () => {
  clearTimeout(saving);
  saving = setTimeout(savePlace, 300);
});
addEventListener("popstate", () => {
  const page = changed({ photo: null });
  clearTimeout(saving);
  route.value = read();
  if (page !== changed({ photo: null })) requestAnimationFrame(() => scrollBack(history.state?.top ?? 0));
});
addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='/']:not([download])");
  if (!link || event.defaultPrevented || !isPlain(event)) return;
  event.preventDefault();
  go(link.pathname + link.search, { stay: "stay" in link.dataset });
});
