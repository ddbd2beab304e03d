import { pictureUrl } from "./api.js";
import { h } from "./dom.js";
import { minutes } from "./format.js";
import { icon } from "./icons.js";
import { aspect } from "./layout.js";
import { changed } from "./route.js";

/** A picture that opens its photo. */
export function thumbnail(photo, attributes = {}) {
  const name = photo.title ?? photo.name ?? "Photo";
  const picture = h("img", {
    src: pictureUrl(photo.id),
    alt: name,
    decoding: "async",
    draggable: "false",
    onload: () => picture.classList.add("is-loaded"),
    onerror: () =>
      picture.replaceWith(
        h("span.unavailable", {}, icon("warning"), h("span", {}, name), "File unavailable"),
      ),
  });
  return h("a.thumbnail", { href: changed({ photo: photo.id }), ...attributes }, picture, badge(photo));
}

/** A video's length, or the endings of a shot's other files. */
function badge({ kind, duration, files = [] }) {
  const endings = files.slice(1).map((path) => `+${path.split(".").pop().toUpperCase()}`);
  const text = kind === "video" ? `▶ ${minutes(duration)}` : [...new Set(endings)].join(" ");
  return text && h("span.file-badge", {}, text);
}

/** A few photos in justified rows. */
export function strip(photos) {
  return h(
    "div.strip",
    {},
    photos.map((photo) => thumbnail(photo, { vars: { aspect: aspect(photo) } })),
  );
}
