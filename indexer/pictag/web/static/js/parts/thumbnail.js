import { html, useState } from "../../vendor/preact.js";
import { epoch } from "../state/answers.js";
import { pictureUrl } from "../state/api.js";
import { changed } from "../state/route.js";
import { clamp, minutes } from "./format.js";
import { Icon } from "./icons.js";

/** A sliver of a photo is cropped. */
export const aspect = ({ width, height }) => clamp(width / height, 0.45, 3.2);

/** An `img` that gives way to its children if it fails, and tries again in the next epoch. */
export function Picture({ src, alt = "", children, ...attributes }) {
  const [failed, setFailed] = useState(null);
  if (failed?.src === src && failed.epoch === epoch.value) return children ?? html`<span class="blank" />`;
  return html`<img
    key=${src} ...${attributes} src=${src} alt=${alt} decoding="async" draggable=${false}
    onError=${() => setFailed({ src, epoch: epoch.value })}
  />`;
}

/** A picture that opens its photo. */
export function Thumbnail({ photo, kind, ...attributes }) {
  const name = photo.name ?? "Photo";
  return html`<a class="thumbnail" href=${changed({ photo: photo.id })} ...${attributes}>
    <${Picture} src=${pictureUrl(photo.id, kind)} alt=${name}>
      <span class="unavailable"><${Icon} name="warning" /><span>${name}</span>Cannot be shown</span>
    <//>
    ${badge(photo)}
  </a>`;
}

/** A video's length, or the endings of a shot's other files. */
function badge({ kind, duration, files = [] }) {
  const endings = files.slice(1).map((path) => `+${path.split(".").pop().toUpperCase()}`);
  const text = kind === "video" ? `▶ ${minutes(duration)}` : [...new Set(endings)].join(" ");
  return text && html`<span class="file-badge">${text}</span>`;
}

/** A few photos in justified rows. */
export function strip(photos) {
  return html`<div class="strip">
    ${photos.map((own) => html`<${Thumbnail} key=${own.id} photo=${own} style=${{ "--aspect": aspect(own) }} />`)}
  </div>`;
}

/** The circle that selects a photo, a face or a person. */
export function Pick({ label, isOn, ...attributes }) {
  return html`<button type="button" class="pick" role="checkbox" aria-label=${label} aria-checked=${isOn} ...${attributes}>
    <${Icon} name="check" />
  </button>`;
}

export const toggled = (set, key) => new Set(set.has(key) ? [...set].filter((own) => own !== key) : [...set, key]);
