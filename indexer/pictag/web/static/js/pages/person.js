// One person or group: their faces, and those that may be theirs.

import { html, useMemo, useState } from "../../vendor/preact.js";
import { AskWord } from "../parts/dialogs.js";
import { count, number, quoted } from "../parts/format.js";
import { IconButton } from "../parts/icons.js";
import { offsetOf, Pager } from "../parts/pager.js";
import { Awaited } from "../parts/states.js";
import { Heading, Section } from "../parts/text.js";
import { Pick, Picture, toggled } from "../parts/thumbnail.js";
import { useAnswer } from "../state/answers.js";
import { useBrowsing } from "../state/browsing.js";
import { change } from "../state/changes.js";
import { changed, go, route, searchUrl, term } from "../state/route.js";
import { faceName, faceUrl, nameFaces, personUrl, splitFaces } from "../viewer/faces.js";
import { namePerson, whoOf } from "./people.js";

const PAGE = 120;
const SUGGESTED = 24;

const keyOf = ({ id, number }) => `${id} ${number}`;

export function PersonPage() {
  const { name, group } = route.value;
  const [who, offset] = [whoOf({ name, group: Number(group) }), offsetOf(route.value)];
  const answer = useAnswer("people/faces", { ...who, offset, limit: PAGE });
  const maybe = useAnswer(name && "people/faces", { name, suggested: 1, limit: SUGGESTED }).data;
  const { data: hiddenOnes } = useAnswer("people", { hidden: 1, limit: 1000 });
  const [picked, setPicked] = useState(new Set());
  const [asking, setAsking] = useState(null);
  const faces = [...(maybe?.faces ?? []), ...(answer.data?.faces ?? [])];
  useBrowsing({
    photos: useMemo(() => [...new Set(faces.map(({ id }) => id))].map((id) => ({ id })), [maybe, answer.data]),
  });
  if (!answer.data) return html`<${Awaited} answer=${answer} />`;

  const chosen = faces.filter((face) => picked.has(keyOf(face)));
  const isHidden = hiddenOnes?.people.some((own) => (name ? own.name === name : own.group === who.group));
  const thenClear = async (saving) => (await saving) && setPicked(new Set());

  async function rename(to) {
    if (await namePerson(who, to)) go(personUrl({ name: to }), { replace: true });
  }

  function hide() {
    const done = isHidden ? "Shown again" : "Hidden from the list of people";
    change({ subject: isHidden ? "Showing them" : "Hiding them", done }, "people/hide", { ...who, hidden: !isHidden });
  }

  const tile = (face, at) => html`<div key=${keyOf(face)} class="face">
    <a href=${changed({ photo: face.id })} title=${faceName(face)}>
      <${Picture} loading="lazy" src=${faceUrl(face)} alt="Face ${at + 1}: ${faceName(face)}">
        <span class="blank" role="img" aria-label="Face ${at + 1}" />
      <//>
    </a>
    ${face.state === "guessed" && html`<span class="file-badge">guess</span>`}
    <${Pick} label="Select face ${at + 1}" isOn=${picked.has(keyOf(face))} onClick=${() => setPicked(toggled(picked, keyOf(face)))} />
  </div>`;
  const button = (label, onClick) =>
    html`<button type="button" class="button" onClick=${onClick}><span>${label}</span></button>`;
  const pickAll = (some) =>
    html`<button type="button" class="link" onClick=${() => setPicked(new Set(some.map(keyOf)))}>Select these</button>`;

  return html`<div class="sheet is-selecting">
    <${Heading} title=${name ?? `Group ${group}`} lead="Select the faces that are somebody else's to take them out.">
      <a class="button" href=${searchUrl(term("person", name ?? group))}>Their photos</a>
      ${hiddenOnes && button(isHidden ? "Show" : "Hide", hide)}
      <button type="button" class="button primary" onClick=${() => setAsking({ title: "Who is this?", take: rename })}>
        ${name ? "Rename…" : "Name…"}
      </button>
    <//>
    ${
      maybe?.total > 0 &&
      html`<${Section} title="Is this ${name}? ${count(maybe.total, "face")} to check" aside=${pickAll(maybe.faces)} tabindex="-1">
      <div class="faces">${maybe.faces.map(tile)}</div>
    <//>`
    }
    <${Section} title=${count(answer.data.total, "face")} aside=${pickAll(answer.data.faces)} tabindex="-1">
      <div class="faces">${answer.data.faces.map(tile)}</div>
    <//>
    <${Pager} offset=${offset} size=${PAGE} total=${answer.data.total} />
    ${
      chosen.length > 0 &&
      html`<div class="selection" role="toolbar" aria-label="Selection">
      <${IconButton} name="cross" label="Select none" onClick=${() => setPicked(new Set())} />
      <strong>${number(chosen.length)} selected</strong>
      ${name && button(`This is ${quoted(name)}`, () => thenClear(nameFaces(chosen, name)))}
      ${button(name ? `Not ${quoted(name)}` : "Not this person", () => thenClear(splitFaces(chosen, who)))}
      ${button("Somebody else…", () => setAsking({ title: "Who is it?", take: (to) => thenClear(nameFaces(chosen, to)) }))}
    </div>`
    }
    ${asking && html`<${AskWord} label="Name" ...${asking} close=${() => setAsking(null)} />`}
  </div>`;
}
