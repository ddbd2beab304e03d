import { h } from "./dom.js";
import { quoted } from "./format.js";
import { reviewUrl, searchUrl, wordUrl } from "./route.js";

/** Words as links. */
export function chips(words, url = searchUrl) {
  return h(
    "div.chips",
    {},
    words.map((word) => h("a.chip", { href: url(word) }, word)),
  );
}

export function wordLinks(word) {
  const link = (href, text) => h("a.link", { href }, text);
  return h("p.about", {}, link(wordUrl(word), `About ${quoted(word)}`), link(reviewUrl(word), "Review it"));
}
