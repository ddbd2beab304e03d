// One word: its photos, its relatives, and how well it is learnt.

import * as api from "../api.js";
import { chips } from "../chips.js";
import { h, meter, prose, section } from "../dom.js";
import { count, number, percent, quoted } from "../format.js";
import { parameters, reviewUrl, searchUrl, wordUrl } from "../route.js";
import { strip } from "../thumbnail.js";

const SOURCES = { said: "your keywords and captions", seen: "what the photos show", corpus: "the corpus" };

export async function wordPage({ signal }) {
  const report = await api.get("word", { word: parameters().word }, signal);
  const { word, term } = report;
  const { photos } = await api.get("search", { q: term, limit: 18 }, signal);
  const actions = h(
    "div.actions",
    {},
    h("a.button", { href: searchUrl(term) }, "All its photos"),
    !report.withheld && h("a.button.primary", { href: reviewUrl(word) }, "Review"),
  );
  const element = h(
    "div.sheet",
    {},
    h("header.heading", {}, h("div", {}, h("h1", {}, word), h("p", {}, nature(report))), actions),
    !report.withheld && figures(report),
    h(
      "div.word-body",
      {},
      section(
        "Best photos",
        photos.length
          ? strip(photos)
          : h("p.quiet", {}, `No photo has ${quoted(word)}. A review shows those that come closest.`),
      ),
      h(
        "div",
        {},
        section(
          "Related words",
          report.related.length
            ? report.related.map(relative)
            : h("p.quiet", {}, "It has not met other words yet."),
        ),
        report.parents.length > 0 && section("A kind of", chips(report.parents, wordUrl)),
        report.kinds.length > 0 && section("Kinds of it", chips(report.kinds, wordUrl)),
      ),
    ),
  );
  return { title: word, element, photos: () => photos };
}

function nature({ is_name: isName, forms, withheld }) {
  if (withheld) return prose(withheld);
  const meaning = isName ? "A name: it means what your photos of it show." : "A word of the lexicon.";
  return forms.length ? `${meaning} Also found as ${forms.join(", ")}.` : meaning;
}

function figures(report) {
  const { tagged, keyworded, rejected } = report.counts;
  return h(
    "div.figures",
    {},
    figure(number(tagged), "tagged", `Photos on which it scores ${percent(report.threshold)} or more.`),
    figure(number(keyworded), "with your keyword", "They are what it learns from."),
    figure(number(rejected), "rejected", "They count against similar photos."),
    accuracy(report),
  );
}

function figure(value, label, note) {
  return h("div.figure", {}, h("strong", {}, value), h("span", {}, label), h("small", {}, note));
}

function accuracy({ accuracy: own }) {
  if (!own) return figure("–", "accuracy", "Confirm it on two photos or more to have it measured.");
  const note = `Average precision on your ${count(own.examples, "keyword")}, each held out in turn.`;
  return figure(percent(own.average_precision), "accuracy", note);
}

function relative({ word, strength, together, source }, _, [strongest]) {
  const title = `Together ${count(together, "time")} in ${SOURCES[source]}`;
  return h(
    "a.facet.relative",
    { href: wordUrl(word), title },
    h("span", {}, word),
    meter(strength / strongest.strength),
    h("span.count", {}, number(together)),
  );
}
