// The facets. Each value is a link that adds its term to the search, or takes it out again.

import { h, section } from "./dom.js";
import { number } from "./format.js";
import { changed } from "./route.js";

const TITLES = {
  tags: "Tags",
  person: "People",
  year: "Year",
  place: "Place",
  kind: "Kind",
  camera: "Camera",
  folder: "Folder",
};
const SHOWN = { tags: 10, person: 6, year: 5, place: 6, kind: 2, camera: 4, folder: 5 };
const isVideo = ({ value }) => value === "video";

export function facetLists(facets, query = "") {
  return Object.entries(TITLES).map(([name, title]) => {
    const links = (facets[name] ?? []).map((facet) => facetLink(name, facet, query));
    const [first, rest] = [links.slice(0, SHOWN[name]), links.slice(SHOWN[name])];
    const more = rest.length > 0 && h("details", {}, h("summary", {}, `${rest.length} more`), rest);
    // Where all are photos there is no kind to choose.
    const isMoot = name === "kind" && !query.includes("kind:") && !facets.kind?.some(isVideo);
    return links.length > 0 && !isMoot && section(title, first, more);
  });
}

function facetLink(name, { value, count, term }, query) {
  const padded = ` ${query} `;
  const isOn = padded.includes(` ${term} `);
  const q = (isOn ? padded.replace(` ${term} `, " ") : padded + term).trim();
  // The end of a path tells folders apart.
  const label =
    name === "folder" ? value.split(/[/\\]/).filter(Boolean).slice(-2).join(" / ") || value : value;
  return h(
    "a.facet",
    { href: changed({ q, photo: null }), title: value, "aria-current": isOn && "true" },
    h("span", {}, label),
    h("span.count", {}, number(count)),
  );
}
