// The search's photos, with their facets.

import { html, useMemo, useRef, useState } from "../../vendor/preact.js";
import { count, quoted } from "../parts/format.js";
import { Icon } from "../parts/icons.js";
import { Awaited, Loading, State } from "../parts/states.js";
import { chips, useTitle, wordLinks } from "../parts/text.js";
import { strip } from "../parts/thumbnail.js";
import { session, useAnswer } from "../state/answers.js";
import { unseen } from "../state/changes.js";
import { changed, go, route } from "../state/route.js";
import { ActiveFilters, Facets } from "./facets.js";
import { FIRST_WINDOW, Grid } from "./grid.js";

const SORTS = { best: "Best match", newest: "Newest first", oldest: "Oldest first" };
const NO_EXTRA = { related: [], closest: [] };
const FACET_SIZES = [30, 200, 1000];
// A scrubber that is dragged passes many windows.
const PAUSE_MS = 30;

const isOf = ({ values }, search) => Object.entries(search).every(([name, value]) => values?.[name] === value);

/** A name of the query that was given before the search began, and that its answer does not know yet. */
function useUnsavedName(q = "", answer) {
  const began = useMemo(() => performance.now(), [q]);
  return unseen(answer)
    .filter(({ time }) => time < began)
    .map(({ name, word }) => name ?? word)
    .find((own) => own && q.toLowerCase().includes(own.toLowerCase()));
}

export function PhotosPage() {
  const { q, like, sort, all } = route.value;
  const search = { q, like, sort, all };
  const [window, setWindow] = useState(FIRST_WINDOW);
  const [facetSize, setFacetSize] = useState(0);
  const [showsFacets, setShowsFacets] = useState(false);
  const answer = useAnswer("search", { ...search, ...window, months: 1 }, { keep: true, pause: PAUSE_MS });
  const overview = useAnswer(
    "search",
    { q, like, all, limit: 5, facets: 1, closest: 1, facet_size: FACET_SIZES[facetSize] },
    { keep: true, pause: 2 * PAUSE_MS },
  );
  useTitle(like ? "Similar photos" : q);
  const lastExtra = useRef(NO_EXTRA);
  const unsaved = useUnsavedName(q, answer);

  const { data } = answer;
  // The engine would take it for any other word, and find photos by its sound.
  if (unsaved) return html`<${Loading} text="Saving ${quoted(unsaved)}…" />`;
  if (!data) return html`<${Awaited} answer=${answer} />`;
  // The last search stays on show, dimmed and out of reach, until this one has come.
  const isStale = !isOf(answer, search);
  const isOverviewStale = !isOf(overview, { q, like, all });
  // So does what stands around it, or the page would shrink and lose its place.
  if (!isStale) lastExtra.current = (!isOverviewStale && overview.data) || NO_EXTRA;
  const extra = lastExtra.current;
  if (!data.total) {
    return html`<div aria-busy=${isStale}>
      <${NoMatches} data=${data} search=${answer.values} weaker=${extra.weaker} />${closest(extra.closest)}
    </div>`;
  }

  const isRanked = data.sort === "best" || (sort && (q || like));
  const askForMore = facetSize + 1 < FACET_SIZES.length && (() => setFacetSize(facetSize + 1));
  return html`<div class="browse">
    <div class="summary" aria-busy=${isStale} tabindex="-1">
      <h1>${count(data.total)}</h1>
      <${ActiveFilters} search=${answer.values} filters=${data.filters} />
      ${readings(data.dates)} ${data.word && wordLinks(data.word)}
      <span class="spacer" />
      <button
        type="button" class="button filters" aria-expanded=${showsFacets} aria-controls="facets"
        onClick=${() => setShowsFacets(!showsFacets)}
      >
        <${Icon} name="filter" />Filters
      </button>
      <select
        aria-label="Order" value=${sort ?? data.sort}
        onChange=${({ target }) => go(changed({ sort: target.value }))}
      >
        ${Object.entries(SORTS).map(
          ([value, label]) => (isRanked || value !== "best") && html`<option value=${value}>${label}</option>`,
        )}
      </select>
      ${
        (q || like) &&
        html`<div class="related">
        ${extra.related.length > 0 && html`<span class="quiet">Related</span>${chips(extra.related)}`}
      </div>`
      }
    </div>
    <aside id="facets" class="facets ${showsFacets ? "is-open" : ""}" aria-label="Filters" aria-busy=${isOverviewStale} tabindex="-1">
      ${overview.data && html`<${Facets} data=${overview.data} askForMore=${askForMore} />`}
    </aside>
    <div class="photos" aria-busy=${isStale} tabindex="-1">
      <${Grid} search=${search} answer=${answer} isStale=${isStale} ask=${setWindow} />
      <div class="end">
        ${
          extra.weaker > 0 &&
          html`<a class="button" href=${changed({ all: 1, photo: null })} data-stay>Show weaker matches</a>`
        }
      </div>
      ${closest(extra.closest)}
    </div>
  </div>`;
}

/** How the search's dates were read. `2019` needs no telling. */
function readings(dates) {
  return dates
    .filter(({ text, term }) => term !== `date:${text}`)
    .map(({ text, meaning }) => html`<p class="quiet reading">${quoted(text)}: ${meaning}</p>`);
}

/** Set apart below the matches, and no part of their count, selection or order. */
function closest(photos) {
  return (
    photos.length > 0 &&
    html`<section class="closest"><h2>These do not match, but come closest</h2>${strip(photos)}</section>`
  );
}

function NoMatches({ data: { spelling, nearest, dates, filters }, search, weaker }) {
  const isScanning = session.value?.scan?.state === "running";
  if (!search.q && !search.like) {
    return html`<${State} icon="photo" title="No photos yet">
      ${isScanning ? html`<p>They appear here as they are read.</p>` : html`<a class="button primary" href="/folders">Add photos</a>`}
    <//>`;
  }
  return html`<${State} icon="search" title=${search.q ? `No matches for ${quoted(search.q)}` : "No similar photos"}>
    <${ActiveFilters} search=${search} filters=${filters} />
    ${readings(dates)} ${isScanning && html`<p>Photos are still being read. Any that match will appear here.</p>`}
    ${spelling && html`<p>Did you mean <a class="link" href=${changed({ q: spelling })}>${spelling}</a>?</p>`}
    ${
      nearest.length > 0
        ? html`<p>The nearest words in your photos:</p>${chips(nearest)}`
        : !spelling && html`<p>Try fewer or other words.</p>`
    }
    ${weaker > 0 && html`<a class="button" href=${changed({ all: 1 })}>Rank all photos anyway</a>`}
  <//>`;
}
