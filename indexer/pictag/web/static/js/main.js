// Ties the address, the pages, the photo view and the keyboard together.

import { complete } from "./completion.js";
import { undo } from "./corrections.js";
import { fill, isPlain } from "./dom.js";
import { showHelp } from "./help.js";
import { icon, iconButton } from "./icons.js";
import { dispatchKey } from "./keys.js";
import { learningSign } from "./learning.js";
import { photosPage } from "./pages/photos.js";
import { reviewPage } from "./pages/review.js";
import { wordPage } from "./pages/word.js";
import { reviewStartPage, wordsPage } from "./pages/words.js";
import { changed, go, parameters, router, searchUrl } from "./route.js";
import { failure, loading } from "./states.js";
import { Viewer } from "./viewer.js";

// A page gives an `element`, and may give a `title`, `keys`, `shown()` and what the viewer asks for.
const PAGES = {
  "/": [photosPage, photosPage],
  "/words": [wordsPage, wordPage],
  "/review": [reviewStartPage, reviewPage],
};
const [shell, main, search, sections, tools] = ["shell", "page", "search", "sections", "tools"].map((id) =>
  document.getElementById(id),
);
const box = search.elements.q;
const viewer = new Viewer(shell);
let page = {};
let address, lifetime;

async function showPage(isBack = false) {
  lifetime?.abort();
  const { signal } = (lifetime = new AbortController());
  const reload = () => showPage();
  page = {};
  main.setAttribute("aria-busy", "true");
  try {
    const made = await PAGES[location.pathname][parameters().word ? 1 : 0]({ signal, isBack, reload });
    if (!signal.aborted) page = made;
  } catch (error) {
    if (!signal.aborted) page = { element: failure(error, reload) };
  }
  if (signal.aborted) return;
  main.removeAttribute("aria-busy");
  document.title = page.title ? `${page.title} – pictag` : "pictag";
  fill(main, page.element);
  scrollTo(0, 0);
  page.shown?.();
  showPhoto();
}

function showPhoto() {
  const { photo } = parameters();
  if (photo) viewer.open(photo, page);
  else viewer.close();
}

function follow({ isBack, isRepeat } = {}) {
  const now = changed({ photo: null });
  if (now !== address || isRepeat) {
    address = now;
    box.value = parameters().q ?? "";
    for (const link of sections.children)
      link.ariaCurrent = link.pathname === location.pathname ? "page" : null;
    showPage(isBack);
  }
  showPhoto();
}

function runSearch() {
  const { like } = parameters();
  const q = box.value.trim();
  go(like && q ? changed({ q, all: null }) : searchUrl(q));
  main.focus({ preventScroll: true });
}

function focusSearch() {
  if (viewer.isOpen) go(changed({ photo: null }));
  box.focus();
  box.select();
}

function switchTheme() {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = (root.dataset.theme ?? system) === "dark" ? "light" : "dark";
  // Back at the system's theme, the page follows the system again.
  if (root.dataset.theme !== system) return localStorage.setItem("theme", root.dataset.theme);
  delete root.dataset.theme;
  localStorage.removeItem("theme");
}

const KEYS = {
  "/": focusSearch,
  "?": showHelp,
  u: undo,
  "Ctrl+z": undo,
  t: switchTheme,
  1: () => go("/"),
  2: () => go("/words"),
  3: () => go("/review"),
};

addEventListener("keydown", (event) => dispatchKey(event, viewer.isOpen ? viewer.keys : page.keys, KEYS));
addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='/']:not([download])");
  if (!link || event.defaultPrevented || !isPlain(event)) return;
  event.preventDefault();
  go(link.pathname + link.search);
});
document.querySelector(".skip").addEventListener("click", (event) => {
  event.preventDefault();
  main.focus();
});
search.addEventListener("submit", (event) => {
  event.preventDefault();
  runSearch();
});
complete(box, "complete", runSearch);
box.addEventListener("keydown", (event) => {
  if (event.key !== "Escape" || event.defaultPrevented) return;
  event.preventDefault();
  main.focus({ preventScroll: true });
});
search.prepend(icon("search"));
fill(
  tools,
  learningSign,
  iconButton("theme", "Light or dark", switchTheme, { key: "T" }),
  iconButton("help", "Keys and search", showHelp, { key: "?" }),
);
router.addEventListener("change", (event) => follow(event.detail));
history.scrollRestoration = "manual";
fill(main, loading());
follow();
