// The frame around every page.

import { html, render, useLayoutEffect, useRef, useState } from "../vendor/preact.js";
import { Layer, useKeys } from "./input/keys.js";
import "./input/targets.js";
import { DuplicatesPage } from "./pages/duplicates.js";
import { FoldersPage } from "./pages/folders.js";
import { MapPage } from "./map/page.js";
import { PeoplePage } from "./pages/people.js";
import { PersonPage } from "./pages/person.js";
import { ProposalsPage } from "./pages/proposals.js";
import { PhotoReviewPage } from "./pages/review-photos.js";
import { WordReviewPage } from "./pages/review-word.js";
import { WordPage } from "./pages/word.js";
import { ReviewPage, WordsPage } from "./pages/words.js";
import { Completing } from "./parts/completion.js";
import { Help } from "./parts/help.js";
import { Icon, IconButton } from "./parts/icons.js";
import { LearningSign, OutageBanner, ScanBanner, Toasts, UndoButton } from "./parts/notices.js";
import { PhotosPage } from "./photos/page.js";
import { outage, poll, session } from "./state/answers.js";
import { undo } from "./state/changes.js";
import { changed, go, route, searchUrl, withQuery } from "./state/route.js";
import { Viewer } from "./viewer/viewer.js";

const SECTIONS = { "/": "Photos", "/words": "Words", "/review": "Review", "/people": "People", "/map": "Map" };
// The photos and the map show the same search.
const OTHER_VIEW = { "/": "/map", "/map": "/" };
const PARTS_OF_REVIEW = { "/duplicates": DuplicatesPage, "/proposals": ProposalsPage };

function pageOf({ path, word, by, name, group }) {
  if (path === "/folders" || outage.value?.code === "no_index") return FoldersPage;
  if (path === "/words") return word ? WordPage : WordsPage;
  if (path === "/review") return word ? WordReviewPage : by ? PhotoReviewPage : ReviewPage;
  if (path === "/people") return name || group ? PersonPage : PeoplePage;
  return path === "/map" ? MapPage : (PARTS_OF_REVIEW[path] ?? PhotosPage);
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

function Gallery() {
  const { path, q = "", like, all, photo, word, name, group } = route.value;
  const [main, box] = [useRef(null), useRef(null)];
  const [isHelping, setHelping] = useState(false);
  const section = path in PARTS_OF_REVIEW ? "/review" : path;
  const urlOf = (to) => (to === OTHER_VIEW[path] ? withQuery(to, { q, like, all }) : to);

  useLayoutEffect(() => void (box.current.value = q), [q, path]);
  useKeys(
    {
      "/": () => {
        if (photo) go(changed({ photo: null }));
        // The box is inert until the photo has closed.
        if (photo) requestAnimationFrame(() => box.current.focus());
        box.current.focus();
        box.current.select();
      },
      "?": () => setHelping(true),
      u: undo,
      "Ctrl+z": undo,
      t: switchTheme,
      ...Object.fromEntries(Object.keys(SECTIONS).map((to, at) => [at + 1, () => go(urlOf(to))])),
    },
    "everywhere",
  );

  function focusPage(event) {
    event?.preventDefault();
    main.current.focus({ preventScroll: true });
  }

  function search(text) {
    box.current.value = text;
    go(path === "/map" || (like && text) ? changed({ q: text, all: null, at: null }) : searchUrl(text));
    focusPage();
  }

  return html`
    <a class="skip" href="#page" onClick=${focusPage}>Skip to the content</a>
    <header class="top">
      <div class="top-row">
        <a class="brand" href="/" aria-label="pictag: all photos">
          <img src="/static/icon.svg" alt="" width="26" height="26" /><span>pictag</span>
        </a>
        <${Completing}
          ref=${box} endpoint="complete" take=${search} form=${{ class: "search", role: "search" }}
          type="search" maxlength="1000" enterkeyhint="search" aria-label="Search"
          placeholder="Search: a word, a name or a whole sentence"
        >
          <${Icon} name="search" /><kbd aria-hidden="true">/</kbd>
        <//>
        <nav aria-label="Sections">
          ${Object.entries(SECTIONS).map(
            ([to, title]) => html`<a href=${urlOf(to)} aria-current=${to === section ? "page" : null}>${title}</a>`,
          )}
        </nav>
        <div class="tools">
          <${LearningSign} />
          <${UndoButton} />
          ${
            session.value?.is_owner &&
            html`<a class="round" href="/folders" title="Add photos" aria-label="Add photos"><${Icon} name="folder" /></a>`
          }
          <${IconButton} name="theme" label="Light or dark" shortcut="T" onClick=${switchTheme} />
          <${IconButton} name="help" label="Keys and search" shortcut="?" onClick=${() => setHelping(true)} />
        </div>
      </div>
      <${OutageBanner} />
      ${pageOf(route.value) !== FoldersPage && html`<${ScanBanner} />`}
    </header>
    <main id="page" ref=${main} tabindex="-1">
      <${pageOf(route.value)} key=${JSON.stringify([word, name, group])} />
    </main>
    ${photo ? html`<${Layer.Provider} value="viewer"><${Viewer} id=${photo} /><//>` : html`<${Toasts} />`}
    ${isHelping && html`<${Help} close=${() => setHelping(false)} />`}
  `;
}

await poll();
render(html`<${Gallery} />`, document.getElementById("gallery"));
// What sticks below the header must know its height, which a banner changes.
new ResizeObserver(([{ target }]) =>
  document.documentElement.style.setProperty("--top", `${target.offsetHeight}px`),
).observe(document.querySelector(".top"));
