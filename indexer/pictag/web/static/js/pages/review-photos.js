// The photos that nobody has reviewed, one at a time: correct its tags, then accept those that are left.

import { html, useLayoutEffect, useState } from "../../vendor/preact.js";
import { useKeys } from "../input/keys.js";
import { count, quoted } from "../parts/format.js";
import { Awaited, State } from "../parts/states.js";
import { Heading } from "../parts/text.js";
import { useAnswer } from "../state/answers.js";
import { change, changes, unseen } from "../state/changes.js";
import { route, searchUrl } from "../state/route.js";
import { guessesOf, PhotoWords } from "../viewer/photo-words.js";
import { Stage } from "../viewer/stage.js";

const QUEUE = "is:unreviewed";
const AHEAD = 20;
const MAX_LIMIT = 1000;

export function PhotoReviewPage() {
  const q = [QUEUE, route.value.q].filter(Boolean).join(" ");
  const [skipped, setSkipped] = useState([]);
  const queue = useAnswer(
    "search",
    { q, sort: "newest", limit: Math.min(skipped.length + AHEAD, MAX_LIMIT) },
    { keep: true },
  );
  // A photo stays until it is accepted or skipped, even if a correction takes it out of the queue.
  const [pinned, pin] = useState(null);
  const isPassed = ({ id }) =>
    skipped.includes(id) || unseen(queue, id).some((own) => own.isAcceptance && own.state !== "undone");
  const id = pinned ?? queue.data?.photos.find((photo) => !isPassed(photo))?.id;
  useLayoutEffect(() => pin(id ?? null), [id, pinned]);

  const [since] = useState(performance.now());
  const undone = changes.value.filter((own) => own.isAcceptance && own.undoneAt > since);
  const lastUndone = undone.sort((one, other) => one.undoneAt - other.undoneAt).at(-1);
  useLayoutEffect(() => void (lastUndone && pin([...lastUndone.ids][0])), [lastUndone]);
  useLayoutEffect(() => () => pin(null), [q]);

  if (!queue.data) return html`<${Awaited} answer=${queue} />`;
  const left = html`<a class="link" href=${searchUrl(q)}>${count(queue.data.total)} to review</a>`;
  function skip() {
    setSkipped([...skipped, id]);
    pin(null);
  }
  return html`<div class="sheet">
    ${
      id
        ? html`<${OnePhoto} key=${id} id=${id} lead=${left} skip=${skip} done=${() => pin((now) => (now === id ? null : now))} />`
        : html`<${State} icon="check" title=${queue.data.total ? "Only the photos that you skipped are left" : "Every photo is reviewed"}>
          ${queue.data.total > 0 && html`<button type="button" class="button" onClick=${() => setSkipped([])}>Review those</button>`}
        <//>`
    }
  </div>`;
}

function OnePhoto({ id, lead, skip, done }) {
  const answer = useAnswer(`photos/${id}`);
  const [marked, mark] = useState(null);
  const photo = answer.data;
  // Only the tags on show are accepted, and only once they include the corrections.
  const isReady = photo && !unseen(answer, id).length;
  const words = photo ? guessesOf(photo).map(({ word }) => word) : [];

  async function accept() {
    if (!isReady) return;
    const about = {
      subject: `The review of ${quoted(photo.name)}`,
      done: `Accepted ${count(words.length, "tag")} on ${quoted(photo.name)}`,
    };
    if (await change({ ...about, ids: [id], isAcceptance: true }, "acceptances", { ids: [id], only: words })) done();
  }
  useKeys({ c: () => void accept(), ArrowRight: skip });

  return html`
    <${Heading} title=${photo?.name ?? "Review"} lead=${lead}>
      <span class="hints"><kbd>C</kbd>accept<kbd>→</kbd>skip<kbd>↓</kbd><kbd>N</kbd>reject a tag</span>
      <button type="button" class="button" data-key="skip" onClick=${skip}>Skip</button>
      <button type="button" class="button primary" data-key="accept" aria-disabled=${!isReady} onClick=${accept}>
        ${words.length ? `Accept ${count(words.length, "tag")}` : "Mark as reviewed"}
      </button>
    <//>
    <div class="photo-review">
      <div class="scene"><${Stage} id=${id} photo=${photo} marked=${marked} /></div>
      <div class="panel">
        ${photo ? html`<${PhotoWords} answer=${answer} mark=${mark} />` : html`<${Awaited} answer=${answer} />`}
      </div>
    </div>
  `;
}
