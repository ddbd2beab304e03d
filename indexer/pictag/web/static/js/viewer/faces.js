// Faces: what to call one, and those of a photo.

import { html, useState } from "../../vendor/preact.js";
import { AskName } from "../parts/dialogs.js";
import { count, quoted } from "../parts/format.js";
import { IconButton } from "../parts/icons.js";
import { Section } from "../parts/text.js";
import { Picture } from "../parts/thumbnail.js";
import { pictureUrl } from "../state/api.js";
import { change } from "../state/changes.js";
import { withQuery } from "../state/route.js";

export const faceUrl = ({ id, number }) => pictureUrl(id, `faces/${number}`);
export const personUrl = ({ name, group }) => withQuery("/people", name ? { name } : { group });
const references = (faces) => faces.map(({ id, number }) => ({ id, number }));

/** A guess is never worded as a fact. */
export function faceName({ name, state }) {
  return name ? ({ guessed: `Probably ${name}`, suggested: `${name}?` }[state] ?? name) : "No name";
}

export function nameFaces(faces, name) {
  const about = { subject: `The name ${quoted(name)}`, done: `Named ${count(faces.length, "face")} ${quoted(name)}` };
  return change({ ...about, name }, "faces/name", { faces: references(faces), name });
}

/** `who` has a `name` or a `group`. */
export function splitFaces(faces, { name, group }) {
  const whose = name ? quoted(name) : "this person";
  const about = { subject: `Taking faces from ${whose}`, done: `Took ${count(faces.length, "face")} from ${whose}` };
  return change(about, "people/split", { ...(name ? { name } : { group }), faces: references(faces) });
}

export function PhotoFaces({ photo: { id, faces }, mark }) {
  const [asking, setAsking] = useState(null);
  const row = (own) => {
    const face = { ...own, id };
    const isGuess = ["guessed", "suggested"].includes(face.state);
    const [point, leave] = [() => mark({ ...face, label: faceName(face) }), () => mark(null)];
    const label = html`<${Picture} src=${faceUrl(face)} /><span>${faceName(face)}</span>`;
    return html`<div
      key=${face.number} class="face-row" onMouseEnter=${point} onFocusIn=${point} onMouseLeave=${leave} onFocusOut=${leave}
    >
      ${face.name || face.group ? html`<a href=${personUrl(face)}>${label}</a>` : html`<span>${label}</span>`}
      ${isGuess && html`<${IconButton} name="check" label="This is ${face.name}" onClick=${() => nameFaces([face], face.name)} />`}
      ${
        face.name
          ? html`<${IconButton} name="cross" label="This is not ${face.name}" onClick=${() => splitFaces([face], face)} />`
          : html`<button type="button" class="button" onClick=${() => setAsking(face)}>Name…</button>`
      }
    </div>`;
  };
  return html`<${Section} title="Faces" tabindex="-1">
    ${faces.map(row)}
    ${asking && html`<${AskName} take=${(name) => nameFaces([asking], name)} close=${() => setAsking(null)} />`}
  <//>`;
}
