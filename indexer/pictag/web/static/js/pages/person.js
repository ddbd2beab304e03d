// One person or group: their faces, and those that may be theirs.

import { html, useMemo, useState } from "../../vendor/preact.js";
import { useKeys } from "../input/keys.js";
import { AskName } from "../parts/dialogs.js";
import { count, number, quoted } from "../parts/format.js";
import { IconButton } from "../parts/icons.js";
import { offsetOf, Pager } from "../parts/pager.js";
import { Awaited, Loading, State } from "../parts/states.js";
import { Heading, Section } from "../parts/text.js";
import { Pick, Picture, toggled } from "../parts/thumbnail.js";
import { useAnswer } from "../state/answers.js";
import { useBrowsing } from "../state/browsing.js";
import { change, changes, isUnderWay } from "../state/changes.js";
import { changed, go, route, searchUrl, term } from "../state/route.js";
import { faceName, faceUrl, nameFaces, splitFaces } from "../viewer/faces.js";
import { namePerson, whoOf } from "./people.js";

const PAGE = 120;
const SUGGESTED = 24;

const keyOf = ({ id, number }) => `${id} ${number}`;

export function PersonPage() {
  const { name: typed, group } = route.value;
  const [who, offset] = [whoOf({ name: typed, group: Number(group) }), offsetOf(route.value)];
  const answer = useAnswer("people/faces", { ...who, offset, limit: PAGE });
  const maybe = useAnswer(typed && "people/faces", { ...who, suggested: 1, limit: SUGGESTED }).data;
  // The address may spell it in another way than the index does.
  const name = typed && (answer.data?.faces[0]?.name ?? typed);
  const { data: hiddenOnes } = useAnswer("people", { hidden: 1, limit: 1000 });
  const [picked, setPicked] = useState(new Set());
  const [asking, setAsking] = useState(null);
  const faces = [...(maybe?.faces ?? []), ...(answer.data?.faces ?? [])];
  useBrowsing({
    photos: useMemo(() => [...new Set(faces.map(({ id }) => id))].map((id) => ({ id })), [maybe, answer.data]),
  });
  useKeys({ Escape: () => setPicked(new Set()) });
  if (answer.error?.code === "not_found") return html`<${Nobody} name=${name} group=${group} />`;
  if (!answer.data) return html`<${Awaited} answer=${answer} />`;

  const chosen = faces.filter((face) => picked.has(keyOf(face)));
  const isHidden = hiddenOnes?.people.some((own) => (name ? own.name === name : own.group === who.group));
  const thenClear = async (saving) => (await saving) && setPicked(new Set());

  async function rename(to) {
    const isSaved = await namePerson(who, to);
    // Saving takes a while, in which the owner may have gone on to another page.
    const isHere = route.value.path === "/people" && route.value.name === typed && route.value.group === group;
    if (isSaved && isHere) go(changed({ name: to, group: null, offset: null }), { replace: true });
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
      <button type="button" class="button primary" onClick=${() => setAsking({ take: rename })}>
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
      <${IconButton} name="cross" label="Select none" shortcut="Esc" onClick=${() => setPicked(new Set())} />
      <strong>${number(chosen.length)} selected</strong>
      ${name && button(`This is ${quoted(name)}`, () => thenClear(nameFaces(chosen, name)))}
      ${button(name ? `Not ${quoted(name)}` : "Not this person", () => thenClear(splitFaces(chosen, who)))}
      ${button("Somebody else…", () => setAsking({ take: (to) => thenClear(nameFaces(chosen, to)) }))}
    </div>`
    }
    ${asking && html`<${AskName} ...${asking} close=${() => setAsking(null)} />`}
  </div>`;
}

/** A name or a number ends with the very changes that this page makes, and Back still leads to it. */
function Nobody({ name, group }) {
  if (changes.value.some(isUnderWay)) return html`<${Loading} />`;
  return html`<${State} icon="face" title=${name ? `Nobody is called ${quoted(name)}` : `There is no group ${group}`}>
    <p>The faces may have been given ${name ? "another" : "a"} name, or merged with others.</p>
    <a class="button" href="/people">All people</a>
  <//>`;
}
