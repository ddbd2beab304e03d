// The search's photos, with their facets.

import { pictureUrl } from "../api.js";
import { chips, wordLinks } from "../chips.js";
import { corrections } from "../corrections.js";
import { fill, h } from "../dom.js";
import { facetLists } from "../facets.js";
import { count, quoted } from "../format.js";
import { Grid } from "../grid.js";
import { icon } from "../icons.js";
import { learning } from "../learning.js";
import { Results } from "../results.js";
import { changed, go, parameters } from "../route.js";
import { selectionBar } from "../selection.js";
import { failure, noPhotos, state } from "../states.js";
import { strip } from "../thumbnail.js";

const KEPT = 6;
const SORTS = { best: "Best match", newest: "Newest first", oldest: "Oldest first" };
// The last searches, so that Back returns to the very place in them.
const kept = new Map();
for (const [source, type] of [
  [corrections, "change"],
  [learning, "done"],
]) {
  source.addEventListener(type, () => kept.clear());
}

export async function photosPage({ signal, isBack, reload }) {
  const { q, like, sort, all } = parameters();
  const address = changed({ photo: null });
  const results = (isBack && kept.get(address)) || (await Results.of({ q, like, sort, all }, signal));
  const title = like ? "Similar photos" : q;
  if (!results.total) return { title, element: q || like ? h("div", {}, noMatches(results), closest(results)) : noPhotos(reload) };
  kept.set(address, results);
  if (kept.size > KEPT) kept.delete(kept.keys().next().value);

  const grid = new Grid(results, () => bar.draw(), signal);
  const bar = selectionBar(grid, results.word);
  const end = h("div.end");
  const facets = h("aside.facets", { id: "facets", "aria-label": "Filters" }, facetLists(results.facets, q));
  const update = () => {
    fill(end, results.error ? failure(results.error, () => results.retry()) : ending(results));
    grid.update();
  };
  results.addEventListener("change", update, { signal });
  corrections.addEventListener("change", () => grid.draw(), { signal });
  addEventListener("scroll", () => (results.scrolled = scrollY), { passive: true, signal });

  return {
    title,
    element: h(
      "div.browse",
      {},
      summary(results, facets),
      h("div.photos", {}, grid.element, closest(results), end),
      facets,
      bar.element,
    ),
    keys: { ...grid.keys, ...bar.keys },
    word: results.word,
    total: results.total,
    photos: () => results.photos,
    more: () => results.more(),
    reveal: (at) => grid.focus(at),
    shown() {
      const { scrolled = 0 } = results;
      update();
      scrollTo(0, scrolled);
    },
  };
}

function summary({ total, sort, word, related, search, dates }, facets) {
  const toggle = ({ currentTarget }) =>
    currentTarget.setAttribute("aria-expanded", facets.classList.toggle("is-open"));
  const isRanked = sort === "best" || (search.sort && (search.q || search.like));
  return h(
    "div.summary",
    {},
    h("h1", {}, count(total)),
    search.like &&
      h(
        "a.chip.like",
        { href: changed({ like: null, sort: null, photo: null }), title: "Remove this" },
        h("img", { src: pictureUrl(search.like), alt: "" }),
        "like this one",
        icon("cross"),
      ),
    search.all &&
      h(
        "a.chip",
        { href: changed({ all: null, photo: null }), title: "Remove this" },
        "weak matches too",
        icon("cross"),
      ),
    readings(dates),
    word && wordLinks(word),
    h("span.spacer"),
    h(
      "button.button.filters",
      { type: "button", "aria-expanded": "false", "aria-controls": facets.id, onclick: toggle },
      icon("filter"),
      "Filters",
    ),
    h(
      "select",
      { "aria-label": "Order", onchange: ({ target }) => go(changed({ sort: target.value })) },
      Object.entries(SORTS).map(
        ([value, label]) =>
          (isRanked || value !== "best") && h("option", { value, selected: value === sort }, label),
      ),
    ),
    related.length > 0 && h("div.related", {}, h("span.quiet", {}, "Related"), chips(related)),
  );
}

/** How the search's dates were read. `2019` needs no telling. */
function readings(dates) {
  return dates
    .filter(({ text, term }) => term !== `date:${text}`)
    .map(({ text, meaning }) => h("p.quiet.reading", {}, `${quoted(text)}: ${meaning}`));
}

/** Set apart below the matches, and no part of their count, selection or order. */
function closest({ closest }) {
  return (
    closest.length > 0 &&
    h("section.closest", {}, h("h2", {}, "These do not match, but come closest"), strip(closest))
  );
}

function ending({ cursor, sort, search }) {
  if (cursor) return h("span.spinner", { role: "status", "aria-label": "Loading more photos" });
  return (
    sort === "best" &&
    !search.all &&
    h("a.button", { href: changed({ all: "1", photo: null }) }, "Show weaker matches")
  );
}

function noMatches({ spelling, nearest, search, dates }) {
  return state(
    "search",
    search.q ? `No matches for ${quoted(search.q)}` : "No similar photos",
    readings(dates),
    spelling && h("p", {}, "Did you mean ", h("a.link", { href: changed({ q: spelling }) }, spelling), "?"),
    nearest.length > 0
      ? [h("p", {}, "The nearest words in your photos:"), chips(nearest)]
      : !spelling && h("p", {}, "Try fewer or other words."),
    !search.all && h("a.button", { href: changed({ all: "1" }) }, "Rank all photos anyway"),
  );
}
