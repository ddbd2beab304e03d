// Rounds of the photos that the model is least sure of. Each answer is saved and learnt as it is given.

import * as api from "../api.js";
import { correct, corrections, latest, settled, undo } from "../corrections.js";
import { fill, h } from "../dom.js";
import { count, number, percent, quoted } from "../format.js";
import { icon } from "../icons.js";
import { learning } from "../learning.js";
import { parameters, wordUrl } from "../route.js";
import { show, state } from "../states.js";
import { thumbnail } from "../thumbnail.js";

const ROUND = 8;
const MAX_QUESTIONS = 200;

export async function reviewPage({ signal }) {
  const first = await api.get("review", { word: parameters().word, limit: ROUND }, signal);
  const { word } = first;
  const [tally, body] = [h("p", { role: "status" }), h("div.round-of-cards")];
  const since = performance.now();
  const rounds = [];
  let photos, cards, current;
  // Set while the next round is on its way.
  let waiting = null;

  const verdictOf = ({ id }) => latest(id, since, word)?.verdict;
  const isOpen = (photo) => !["confirm", "reject"].includes(verdictOf(photo));

  function start(review) {
    showTally(review);
    const asked = new Set(rounds.flat().map(({ id }) => id));
    rounds.push(review.photos.filter(({ id }) => !asked.has(id)).slice(0, ROUND));
    return lastRound();
  }

  function lastRound() {
    photos = rounds.at(-1);
    [cards, current] = [photos.map(card), 0];
    if (photos.length) return h("div.cards", {}, cards);
    const text = `You have seen the photos that could go either way for ${quoted(word)}.`;
    return state(
      "check",
      "Nothing more to ask",
      h("p", {}, text),
      h("a.button", { href: "/review" }, "Review another word"),
    );
  }

  function wait(request) {
    waiting?.abort();
    waiting = request;
    body.ariaBusy = request && "true";
  }

  async function nextRound() {
    if (waiting) return;
    wait(new AbortController());
    const wanted = AbortSignal.any([signal, waiting.signal]);
    await settled();
    // Those that were passed over are still uncertain, and come back first.
    const limit = Math.min(ROUND + rounds.flat().filter(isOpen).length, MAX_QUESTIONS);
    await show(body, wanted, async () => start(await api.get("review", { word, limit }, wanted)));
    if (wanted.aborted) return;
    waiting = null;
    wait(null);
    scrollTo(0, 0);
    focus(0);
  }

  function showTally({ counts }) {
    const change = counts.tagged - first.counts.tagged;
    fill(
      tally,
      h("a.link", { href: wordUrl(word) }, `${count(counts.tagged)} tagged`),
      change !== 0 && h("span.change", {}, `${change > 0 ? "+" : "−"}${number(Math.abs(change))}`),
      ` · ${number(counts.keyworded)} confirmed · ${number(counts.rejected)} rejected`,
    );
  }

  function card(photo, at) {
    const button = (verdict, name, label) =>
      h(
        `button.button.is-${verdict}`,
        { type: "button", tabindex: -1, onclick: () => answer(at, verdict) },
        icon(name),
        label,
      );
    return h(
      "div.card",
      { role: "group", "aria-label": photo.name },
      thumbnail(photo, { onfocus: () => (current = at) }),
      h(
        "div.answers",
        {},
        button("reject", "cross", "No"),
        h(
          "span.count",
          { title: photo.tagged ? "Tagged now" : "Not tagged now" },
          percent(photo.probability),
        ),
        button("confirm", "check", "Yes"),
      ),
    );
  }

  function focus(at) {
    if (!cards[at] || parameters().photo) return;
    cards[at].firstChild.focus({ preventScroll: true });
    cards[at].scrollIntoView({ block: "nearest" });
  }

  function answer(at, verdict) {
    if (waiting || !photos[at]) return;
    if (verdictOf(photos[at]) !== verdict) correct([photos[at].id], word, verdict);
    const later = photos.findIndex((photo, other) => other > at && isOpen(photo));
    if (photos.some(isOpen)) focus(later < 0 ? photos.findIndex(isOpen) : later);
    else nextRound();
  }

  function onChange({ detail: { undone } }) {
    // An answer that is undone brings its round back, even after the next one has begun.
    const round = undone ? rounds.findLastIndex((own) => own.some(({ id }) => undone.ids.has(id))) : -1;
    if (round >= 0) wait(null);
    if (round >= 0 && rounds.splice(round + 1).length) fill(body, lastRound());
    cards.forEach((own, at) => {
      own.dataset.verdict = verdictOf(photos[at]) ?? "";
      for (const verdict of ["confirm", "reject"]) {
        own.querySelector(`.is-${verdict}`).setAttribute("aria-pressed", own.dataset.verdict === verdict);
      }
    });
    if (undone) focus(photos.findIndex(({ id }) => undone.ids.has(id)));
  }

  let recounting;
  function recount() {
    recounting?.abort();
    recounting = new AbortController();
    if (!waiting) api.get("review", { word, limit: 1 }, recounting.signal).then(showTally, () => {});
  }

  corrections.addEventListener("change", onChange, { signal });
  corrections.addEventListener("saved", recount, { signal });
  learning.addEventListener("done", recount, { signal });
  const columns = () => cards.filter((own) => own.offsetTop === cards[0].offsetTop).length;
  const key = (name) => h("kbd", {}, name);
  fill(body, start(first));
  return {
    title: `Review ${word}`,
    element: h(
      "div.sheet.review",
      {},
      h(
        "header.heading",
        {},
        h("div", {}, h("h1", {}, `Does it show ${quoted(word)}?`), tally),
        h(
          "div.actions",
          {},
          h("span.hints", {}, key("Y"), "yes", key("N"), "no", key("→"), "skip"),
          h("button.button", { type: "button", onclick: undo }, icon("undo"), "Undo"),
          h("button.button.primary", { type: "button", onclick: nextRound }, "More photos"),
        ),
      ),
      body,
    ),
    keys: {
      y: () => answer(current, "confirm"),
      n: () => answer(current, "reject"),
      m: nextRound,
      ArrowLeft: () => focus(current - 1),
      ArrowRight: () => (current + 1 < cards.length ? focus(current + 1) : nextRound()),
      ArrowUp: () => focus(current - columns()),
      ArrowDown: () => focus(current + columns()),
    },
    word,
    photos: () => photos,
    reveal: focus,
    shown: () => focus(0),
  };
}
