// The facets. Each value is a link that adds its term to the search, or takes it out again.

import { h, section } from "./dom.js";
import { number } from "./format.js";
import { changed } from "./route.js";

const TITLES = { tags: "Tags", year: "Year", camera: "Camera", folder: "Folder" };
const SHOWN = { tags: 10, year: 5, camera: 4, folder: 5 };

export function facetLists(facets, query = "") {
  return Object.entries(TITLES).map(([name, title]) => {
    const links = (facets[name] ?? []).map((facet) => facetLink(name, facet, query));
    const [first, rest] = [links.slice(0, SHOWN[name]), links.slice(SHOWN[name])];
    const more = rest.length > 0 && h("details", {}, h("summary", {}, `${rest.length} more`), rest);
    return links.length > 0 && section(title, first, more);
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
