// Everybody whose face has been found, with a name or without.

import { html, useState } from "../../vendor/preact.js";
import { useKeys } from "../input/keys.js";
import { AskName, Confirm } from "../parts/dialogs.js";
import { count, number, quoted } from "../parts/format.js";
import { IconButton } from "../parts/icons.js";
import { Awaited, State } from "../parts/states.js";
import { Heading, prose, Section } from "../parts/text.js";
import { Pick, Picture, toggled } from "../parts/thumbnail.js";
import { status, useAnswer } from "../state/answers.js";
import { change } from "../state/changes.js";
import { route } from "../state/route.js";
import { faceUrl, personUrl } from "../viewer/faces.js";

const GROUPS = 60;

export const whoOf = ({ name, group }) => (name ? { name } : { group });
const keyOf = ({ name, group }) => name ?? group;

export function namePerson(person, to) {
  const about = { name: to, subject: `The name ${quoted(to)}`, done: `Named ${quoted(to)}` };
  return change(about, "people/name", { ...whoOf(person), to });
}

export function PeoplePage() {
  const { hidden } = route.value;
  const [limit, setLimit] = useState(GROUPS);
  const answer = useAnswer("people", { hidden, limit }, { keep: true });
  const [picked, setPicked] = useState(new Set());
  const [dialog, setDialog] = useState(null);
  useKeys({ Escape: () => setPicked(new Set()) });
  if (!answer.data) return html`<${Awaited} answer=${answer} />`;
  if (status.value?.features.faces === false) {
    return html`<${State} icon="face" title="Faces are off">
      <p>pictag looks for faces only if you ask it to. They never leave your index.</p>
      <p>${prose("Run `pictag index FOLDER --faces`, or choose “Find faces” as you add photos.")}</p>
      <a class="button" href="/folders">Add photos</a>
    <//>`;
  }

  const { people, more } = answer.data;
  const chosen = people.filter((own) => picked.has(keyOf(own)));
  const close = () => setDialog(null);

  function merge() {
    const { name } = chosen.find((own) => own.name) ?? {};
    const about = { subject: "The merge", done: `Merged ${number(chosen.length)} people` };
    const take = async () =>
      (await change(about, "people/merge", { people: chosen.map(keyOf) })) && setPicked(new Set());
    const text = `They become one person${name ? `, named ${quoted(name)}` : ""}. To part them again, you would select their faces.`;
    setDialog(
      html`<${Confirm} title="Merge ${chosen.length} people?" text=${text} action="Merge" take=${take} close=${close} />`,
    );
  }

  function card(person) {
    const { name, group, photos, to_review: toReview, suggestion, cover } = person;
    const title = name ?? `Group ${group}`;
    const ask = () => setDialog(html`<${AskName} take=${(to) => namePerson(person, to)} close=${close} />`);
    return html`<div key=${keyOf(person)} class="person" role="group" aria-label=${title}>
      <a href=${personUrl(person)} aria-label="${title}, ${count(photos)}">
        ${cover ? html`<${Picture} loading="lazy" src=${faceUrl(cover)} />` : html`<span class="blank" />`}
        ${name && html`<strong>${name}</strong>`}
        <span class="count">${count(photos)}${toReview > 0 && ` · ${number(toReview)} to check`}</span>
      </a>
      ${suggestion && html`<button type="button" class="button" onClick=${() => namePerson(person, suggestion)}><span>${suggestion}?</span></button>`}
      ${!name && html`<button type="button" class="button" onClick=${ask}>Name…</button>`}
      <${Pick} label="Select ${title}" isOn=${picked.has(keyOf(person))} onClick=${() => setPicked(toggled(picked, keyOf(person)))} />
    </div>`;
  }
  const list = (title, some) =>
    some.length > 0 && html`<${Section} title=${title} tabindex="-1"><div class="people">${some.map(card)}</div><//>`;

  return html`<div class="sheet ${chosen.length ? "is-selecting" : ""}">
    <${Heading} title=${hidden ? "Hidden people" : "People"} lead="Name a group once, and search finds that person. Select groups to merge them.">
      <a class="button" data-key="hidden" href=${hidden ? "/people" : "/people?hidden=1"}>${hidden ? "All people" : "Hidden people"}</a>
    <//>
    ${list(
      "With a name",
      people.filter((own) => own.name),
    )} ${list(
      "Without a name",
      people.filter((own) => !own.name),
    )}
    ${!people.length && html`<p class="quiet">${hidden ? "Nobody is hidden." : "Nobody has been seen on two photos yet."}</p>`}
    ${more && html`<div class="pager"><button type="button" class="button" onClick=${() => setLimit(limit + GROUPS)}>More groups</button></div>`}
    ${
      chosen.length > 0 &&
      html`<div class="selection" role="toolbar" aria-label="Selection">
      <${IconButton} name="cross" label="Select none" shortcut="Esc" onClick=${() => setPicked(new Set())} />
      <strong>${number(chosen.length)} selected</strong>
      <button type="button" class="button primary" disabled=${chosen.length < 2} onClick=${merge}>Merge</button>
    </div>`
    }
    ${dialog}
  </div>`;
}
