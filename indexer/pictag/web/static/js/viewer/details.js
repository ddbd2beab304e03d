// The panel beside a photo: its words, faces and printed text, its metadata, and the photos like it.

import { html } from "../../vendor/preact.js";
import { minutes, moment, number } from "../parts/format.js";
import { Section } from "../parts/text.js";
import { strip } from "../parts/thumbnail.js";
import { useAnswer } from "../state/answers.js";
import { searchUrl, term, withQuery } from "../state/route.js";
import { PhotoFaces } from "./faces.js";
import { PhotoWords } from "./photo-words.js";

const SIMILAR = 9;
// Nobody looks at the similar photos while leafing through.
const PAUSE_MS = 250;

export function Details({ answer, word, mark, unhide }) {
  const { id, title, name, caption, taken, rating, faces, printed } = answer.data;
  return html`
    <div class="about-photo">
      <h1>${title ?? name}</h1>
      <p class="quiet">
        ${taken && moment(taken)}
        ${rating > 0 && html`<span class="stars" role="img" aria-label="${rating} stars">${"★".repeat(Math.min(rating, 5))}</span>`}
      </p>
      ${caption && caption !== title && html`<p class="description" tabindex="0">${caption}</p>`}
    </div>
    <${PhotoWords} answer=${answer} word=${word} mark=${mark} unhide=${unhide} />
    ${faces.length > 0 && html`<${PhotoFaces} photo=${answer.data} mark=${mark} />`}
    ${
      printed &&
      html`<${Section} title="Printed text, as pictag reads it"><p class="description printed" tabindex="0">${printed}</p><//>`
    }
    <${Similar} id=${id} />
    <${Facts} photo=${answer.data} />
  `;
}

function Facts({ photo: { camera, width, height, location, place, files, taken, kind, duration } }) {
  const link = (query, text) => html`<a class="link" href=${searchUrl(query)}>${text}</a>`;
  const names = [...new Set([place?.city, place?.region, place?.country])].filter(Boolean);
  const point = location && [location.lat, location.lon].map((degrees) => degrees.toFixed(4));
  const megapixels = (width * height) / 1e6;
  const rows = [
    ["Day", taken && link(`date:${taken.slice(0, 10)}`, taken.slice(0, 10))],
    ["Camera", camera && link(camera.term, camera.value)],
    ["Size", `${number(width)} × ${number(height)}${megapixels >= 1 ? ` · ${megapixels.toFixed(1)} MP` : ""}`],
    ["Video", kind === "video" && minutes(duration)],
    ["Place", names.length > 0 && names.map((name, at) => [at > 0 && ", ", link(term("place", name), name)])],
    [
      "Position",
      point && html`<a class="link" href=${withQuery("/map", { at: `${point},10` })}>${point.join(", ")}</a>`,
    ],
    ...files.map(({ folder, name, missing, is_copy: isCopy }, at) => [
      isCopy ? "Copy" : at ? "Same shot" : "File",
      html`${name}${missing && html`<span class="is-missing"> (missing)</span>`}<div>${link(folder.term, folder.value)}</div>`,
    ]),
  ];
  return html`<${Section} title="Details">
    <dl class="facts">${rows.map(([name, value]) => value && html`<dt>${name}</dt><dd>${value}</dd>`)}</dl>
  <//>`;
}

function Similar({ id }) {
  const { data, error } = useAnswer("search", { like: id, limit: SIMILAR, all: 1 }, { pause: PAUSE_MS });
  const all = html`<a class="link" href=${withQuery("/", { like: id, all: 1 })}>See all</a>`;
  return html`<${Section} title="Most similar photos" aside=${all}>
    <div class="similar">
      ${data?.total ? strip(data.photos) : html`<p class="quiet">${data ? "There are no other photos." : error?.message}</p>`}
    </div>
  <//>`;
}
