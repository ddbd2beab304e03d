// The panel beside a photo: its words, its metadata and the photos like it.

import * as api from "./api.js";
import { corrections, settled } from "./corrections.js";
import { fill, h, section } from "./dom.js";
import { minutes, moment, number } from "./format.js";
import { learning } from "./learning.js";
import { PhotoWords } from "./photo-words.js";
import { searchUrl, withQuery } from "./route.js";
import { show } from "./states.js";
import { strip } from "./thumbnail.js";

const SIMILAR = 9;

/** Fills the panel, and returns its keys. `unhide` brings back a panel that the owner has put away. */
export function details(panel, id, signal, unhide) {
  const words = new PhotoWords(id, signal);
  const load = async () => {
    await settled();
    return api.get(`photos/${encodeURIComponent(id)}`, {}, signal);
  };

  // Until this photo's details have come, those of the last one must not take a click.
  panel.inert = true;
  show(panel, signal, async () => {
    const photo = await load().finally(() => signal.aborted || (panel.inert = false));
    words.show(photo);
    panel.scrollTop = 0;
    return h("div", {}, heading(photo), words.element, similar(id, signal), facts(photo));
  });

  const refresh = () =>
    load().then(
      (photo) => words.show(photo),
      () => {},
    );
  corrections.addEventListener("change", () => words.draw(), { signal });
  corrections.addEventListener("saved", refresh, { signal });
  learning.addEventListener("done", refresh, { signal });

  const withPanel = (action) => () => {
    unhide();
    action();
  };
  return {
    keys: Object.fromEntries(Object.entries(words.keys).map(([key, action]) => [key, withPanel(action)])),
  };
}

function heading({ title, name, caption, taken, rating }) {
  return h(
    "header",
    {},
    h("h1", {}, title ?? name),
    h(
      "p.quiet",
      {},
      taken && moment(taken),
      rating > 0 && h("span.stars", { "aria-label": `${rating} stars` }, "★".repeat(Math.min(rating, 5))),
    ),
    caption && caption !== title && h("p.description", {}, caption),
  );
}

function facts({ camera, width, height, location, place, files, taken, kind, duration, printed }) {
  const link = (term, text) => h("a.link", { href: searchUrl(term) }, text);
  const names = [...new Set([place?.city, place?.region, place?.country])].filter(Boolean);
  const placeLink = (name, at) => [at > 0 && ", ", link(`place:"${name.replaceAll('"', '""')}"`, name)];
  const point = location && [location.lat, location.lon].map((degrees) => degrees.toFixed(4));
  const megapixels = (width * height) / 1e6;
  const rows = [
    ["Day", taken && link(`date:${taken.slice(0, 10)}`, taken.slice(0, 10))],
    ["Camera", camera && link(camera.term, camera.value)],
    [
      "Size",
      `${number(width)} × ${number(height)}${megapixels >= 1 ? ` · ${megapixels.toFixed(1)} MP` : ""}`,
    ],
    ["Video", kind === "video" && minutes(duration)],
    ["Place", names.length > 0 && names.map(placeLink)],
    ["Position", point && link(`near:${point.join(",")},1km`, point.join(", "))],
    ["Printed", printed?.replaceAll("\n", " / ")],
    ...files.map(({ folder, name, missing, is_copy: isCopy }, at) => [
      isCopy ? "Copy" : at ? "Same shot" : "File",
      [name, missing && h("span.is-missing", {}, " (missing)"), h("br"), link(folder.term, folder.value)],
    ]),
  ];
  return section(
    "Details",
    h(
      "dl.facts",
      {},
      rows.map(([name, value]) => value && [h("dt", {}, name), h("dd", {}, value)]),
    ),
  );
}

function similar(id, signal) {
  const body = h("div.similar");
  api.get("search", { like: id, limit: SIMILAR, all: "1" }, signal).then(
    ({ photos }) =>
      fill(body, photos.length ? strip(photos) : h("p.quiet", {}, "There are no other photos.")),
    (error) => fill(body, h("p.quiet", {}, error.message)),
  );
  return section(["Similar photos", h("a.link", { href: withQuery("/", { like: id }) }, "See all")], body);
}
