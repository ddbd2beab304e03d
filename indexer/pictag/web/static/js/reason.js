// Why a photo has a tag.

import * as api from "./api.js";
import { chips, wordLinks } from "./chips.js";
import { h, meter, prose } from "./dom.js";
import { quoted } from "./format.js";
import { icon } from "./icons.js";
import { wordUrl } from "./route.js";
import { show } from "./states.js";
import { thumbnail } from "./thumbnail.js";

const SOURCES = {
  "word vector": "The word fits the picture",
  exemplars: "Your photos of it",
  text: "Its title, caption and names",
  "related words": "Related words",
  rejections: "Your rejections",
  "kinds of it": "Kinds of it",
};

export function reason(id, word, signal) {
  const element = h("div.reason");
  show(
    element,
    signal,
    async () => account(await api.get(`photos/${id}/reason`, { word }, signal)),
    "Working it out…",
  );
  return element;
}

function account({ word, summary, steps, exemplars, related, text }) {
  const titled = (title, content) => [h("h3", {}, title), content];
  const links = (words) =>
    chips(
      words.map((own) => own.word),
      wordUrl,
    );
  return h(
    "div",
    {},
    h("p", {}, prose(summary)),
    steps.filter(({ added }) => Math.abs(added) >= 0.005).map(step),
    exemplars.length
      ? titled("Its nearest exemplars", h("div.exemplars", {}, exemplars.map(exemplar)))
      : h("p.quiet", {}, `No exemplars yet: confirm ${quoted(word)} on some photos to teach it.`),
    text.length > 0 && titled("Words in its text", links(text)),
    related.length > 0 && titled("Related words on it", links(related)),
    wordLinks(word),
  );
}

function step({ source, added }) {
  return h(
    added < 0 ? "div.step.is-against" : "div.step",
    {},
    h("span", {}, SOURCES[source] ?? source),
    meter(Math.abs(added)),
    h("span.count", {}, `${added < 0 ? "−" : "+"}${Math.round(100 * Math.abs(added))}`),
  );
}

function exemplar({ id, rejected }) {
  const name = rejected ? "A photo on which you rejected it" : "A photo with this keyword";
  return h(
    "figure",
    { title: name, "data-verdict": rejected ? "reject" : "confirm" },
    thumbnail({ id, name }),
    h("figcaption.mark", {}, icon(rejected ? "cross" : "check"), rejected && "rejected"),
  );
}
