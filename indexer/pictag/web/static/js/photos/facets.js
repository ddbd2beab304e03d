// The facets, and the filters that are on. The server gives each link's whole query, which opens what its count says.

import { html, useState } from "../../vendor/preact.js";
import { number } from "../parts/format.js";
import { Icon } from "../parts/icons.js";
import { Section } from "../parts/text.js";
import { Picture } from "../parts/thumbnail.js";
import { pictureUrl } from "../state/api.js";
import { changed } from "../state/route.js";

// Each with its title, and how many values it shows at first.
const FACETS = {
  tags: ["Tags", 10],
  person: ["People", 6],
  year: ["Year", 6],
  place: ["Place", 6],
  kind: ["Kind", 2],
  camera: ["Camera", 4],
  folder: ["Folder", 8],
};

/** `askForMore` is null once the server gives no more. */
export function Facets({ data, askForMore }) {
  return Object.keys(FACETS).map((name) => {
    const values = data.facets[name] ?? [];
    // Where all are photos there is no kind to choose.
    const isMoot = name === "kind" && values.every(({ value }) => value === "photo");
    return (
      values.length > 0 &&
      !isMoot &&
      html`<${Facet} key=${name} name=${name} values=${values} data=${data} askForMore=${askForMore} />`
    );
  });
}

function Facet({ name, values, data: { filters, more }, askForMore }) {
  const [title, fewest] = FACETS[name];
  const [isOpen, setOpen] = useState(false);
  const filterOf = ({ term }) => filters.find((own) => own.term === term);
  const shown = values.filter((own, at) => isOpen || at < fewest || filterOf(own));
  const [hidden, isCut] = [values.length - shown.length, more.includes(name)];

  const link = (own) => html`<a
    key=${own.term} class="facet" data-key="facet ${own.term}" title=${own.value} style=${{ "--depth": own.depth }}
    href=${changed({ q: filterOf(own)?.without ?? own.query, photo: null })} aria-current=${filterOf(own) && "true"}
  >
    <span>${own.label}</span><span class="count">${number(own.count)}</span>
  </a>`;
  const showMore = hidden ? () => setOpen(true) : askForMore;

  return html`<${Section} title=${title} tabindex="-1">
    ${shown.map(link)}
    ${
      (hidden > 0 || isCut) &&
      (showMore
        ? html`<button type="button" class="more" onClick=${showMore}>${isCut ? "More…" : `${number(hidden)} more`}</button>`
        : html`<p class="more">There are more. Search for one by name.</p>`)
    }
  <//>`;
}

/** Each is a link that takes it off. */
export function ActiveFilters({ search: { like, all }, filters }) {
  const chip = (key, changes, content) => html`<a
    key=${key} class="chip is-on" href=${changed({ ...changes, photo: null })} title="Remove this filter"
  >
    ${content}<${Icon} name="cross" />
  </a>`;
  const chips = [
    like && chip("like", { like: null, sort: null }, html`<${Picture} src=${pictureUrl(like)} />like this one`),
    all && chip("all", { all: null }, "weak matches too"),
    ...filters.map(({ label, without }) => chip(without, { q: without }, label)),
  ].filter(Boolean);
  return chips.length > 0 && html`<div class="chips active-filters">${chips}</div>`;
}
