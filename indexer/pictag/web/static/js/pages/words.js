// The words that the photos have. It is also where a review starts.

import * as api from "../api.js";
import { fill, h, section } from "../dom.js";
import { count, number } from "../format.js";
import { go, reviewUrl, wordUrl } from "../route.js";

const SHOWN = 300;

export function wordsPage({ signal }) {
  return lexicon(signal, wordUrl, "Words", "Your keywords, and the tags that pictag gave.");
}

export function reviewStartPage({ signal }) {
  const lead =
    "Choose a word. pictag shows the photos that it is least sure of, and learns from each answer.";
  return lexicon(signal, reviewUrl, "Review", lead);
}

async function lexicon(signal, url, title, lead) {
  const words = (await api.get("words", {}, signal)).sort((a, b) => size(b) - size(a));
  const lists = h("div");
  const input = h("input", {
    type: "search",
    "aria-label": "Find a word",
    placeholder: "Find a word",
    oninput: draw,
  });
  const onlyOwn = h("input", { type: "checkbox", onchange: draw });

  function draw() {
    const typed = folded(input.value.trim());
    const matches = words.filter((own) =>
      typed ? [own.word, ...own.forms].some((form) => folded(form).includes(typed)) : size(own),
    );
    const listed = matches.filter((own) => !onlyOwn.checked || ["keyword", "user"].includes(own.origin));
    fill(
      lists,
      list("On your photos", listed.filter(size), url),
      list(
        "On no photo yet",
        listed.filter((own) => !size(own)),
        url,
      ),
      !listed.length && h("p.quiet", {}, "No such word. Add it to a photo, and it spreads to similar ones."),
    );
  }

  function onsubmit(event) {
    event.preventDefault();
    const exact = words.find(({ word }) => folded(word) === folded(input.value.trim()));
    if (exact) go(url(exact.word));
    else lists.querySelector("a")?.click();
  }

  draw();
  const form = h("form", { onsubmit }, h("label", {}, onlyOwn, "Only my own words"), input);
  const header = h("header.heading", {}, h("div", {}, h("h1", {}, title), h("p", {}, lead)), form);
  return { title, element: h("div.sheet", {}, header, lists) };
}

function list(title, words, url) {
  const card = (own) =>
    h(
      "a.word-card",
      { href: url(own.word) },
      own.tagged
        ? h("img", { loading: "lazy", src: coverUrl(own.word), alt: "", onerror: blank })
        : h("span.blank"),
      h("span", {}, h("strong", {}, own.word), h("span.count", {}, count(size(own)))),
    );
  const hidden = words.length - SHOWN;
  return (
    words.length > 0 &&
    section(
      title,
      h("div.word-cards", {}, words.slice(0, SHOWN).map(card)),
      hidden > 0 && h("p.quiet", {}, `And ${number(hidden)} rarer ones: type to find them.`),
    )
  );
}

const coverUrl = (word) => api.signedUrl("word/cover", { word });
const blank = ({ target }) => target.replaceWith(h("span.blank"));
const size = ({ tagged, keyworded }) => Math.max(tagged, keyworded);
const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
