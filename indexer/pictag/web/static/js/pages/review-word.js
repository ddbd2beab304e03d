// Rounds of the photos that the model is least sure of for one word. Each answer is saved and learnt as it is given.

import { html, useLayoutEffect, useRef, useState } from "../../vendor/preact.js";
import { useKeys } from "../input/keys.js";
import { count, number, percent, quoted } from "../parts/format.js";
import { Icon } from "../parts/icons.js";
import { Awaited, Loading, State } from "../parts/states.js";
import { Heading } from "../parts/text.js";
import { Thumbnail } from "../parts/thumbnail.js";
import { epoch, status, useAnswer } from "../state/answers.js";
import { useBrowsing } from "../state/browsing.js";
import { changes, correct, isUnderWay, sameWord, undo, unseen } from "../state/changes.js";
import { route, wordUrl } from "../state/route.js";

const ROUND = 8;
const MAX_QUESTIONS = 200;

export function WordReviewPage() {
  const answer = useAnswer("review", { word: route.value.word, limit: MAX_QUESTIONS, wait: "false" });
  return answer.data ? html`<${Rounds} answer=${answer} />` : html`<${Awaited} answer=${answer} />`;
}

function Rounds({ answer }) {
  const { word, counts, photos: uncertain } = answer.data;
  const [start] = useState({ time: performance.now(), tagged: counts.tagged });
  const [rounds, setRounds] = useState([uncertain.slice(0, ROUND)]);
  const photos = rounds.at(-1);
  const cards = useRef(null);

  const answers = changes.value.filter((own) => own.time > start.time && own.word && sameWord(own.word, word));
  const answerOf = ({ id }) => answers.findLast((own) => own.ids.has(id) && !["failed", "undone"].includes(own.state));
  const isOpen = (photo) => (answerOf(photo)?.verdict ?? "forget") === "forget";
  const isDone = photos.length > 0 && !photos.some(isOpen);
  const asked = new Set(rounds.flat().map(({ id }) => id));
  const unasked = uncertain.filter(({ id }) => !asked.has(id));
  const isLearnt = status.value?.learning === false && answer.epoch === epoch.value && !unseen(answer).length;

  function focus(at) {
    const card = cards.current?.children[at];
    if (!card || route.value.photo) return;
    card.firstChild.focus({ preventScroll: true });
    card.scrollIntoView({ block: "nearest" });
  }

  function nextRound() {
    setRounds([...rounds, unasked.slice(0, ROUND)]);
    scrollTo(0, 0);
  }

  // An answer that is undone, or was not saved, brings its round back, even after the next one has begun.
  const lost = answers.filter(({ state }) => ["failed", "undone"].includes(state));
  const seenLost = useRef(new Set());
  const wanted = useRef(0);
  useLayoutEffect(() => {
    const latest = lost.findLast((own) => !seenLost.current.has(own));
    seenLost.current = new Set(lost);
    const isIt = ({ id }) => latest?.ids.has(id);
    const round = rounds.findLastIndex((own) => own.some(isIt));
    if (round < 0) return;
    wanted.current = rounds[round].findIndex(isIt);
    setRounds(rounds.slice(0, round + 1));
  }, [lost.length, lost.at(-1)]);
  useLayoutEffect(() => {
    focus(wanted.current);
    wanted.current = 0;
  }, [rounds]);
  useLayoutEffect(
    () => void (isDone && isLearnt && !route.value.photo && nextRound()),
    [isDone, isLearnt, route.value.photo],
  );
  // A new word has no questions until it is learnt.
  useLayoutEffect(() => void (!photos.length && unasked.length && nextRound()), [photos.length, unasked.length]);
  useBrowsing({ photos, word, reveal: (id) => focus(photos.findIndex((photo) => photo.id === id)) });

  function judge(at, verdict) {
    if (answerOf(photos[at])?.verdict !== verdict) correct([photos[at].id], word, verdict);
    const isLeft = (photo, other) => other !== at && isOpen(photo);
    const later = photos.findIndex((photo, other) => other > at && isLeft(photo, other));
    if (photos.some(isLeft)) focus(later < 0 ? photos.findIndex(isLeft) : later);
    else cards.current.focus({ preventScroll: true });
  }

  /** A key acts on the card that has the focus. If none has, it only gives it to the first open one. */
  const onCard = (action) => () => {
    const at = [...(cards.current?.children ?? [])].findIndex((card) => card.contains(document.activeElement));
    if (at < 0) focus(photos.findIndex(isOpen));
    else action(at);
  };
  const columns = () => getComputedStyle(cards.current).gridTemplateColumns.split(" ").length;
  useKeys({
    y: onCard((at) => judge(at, "confirm")),
    n: onCard((at) => judge(at, "reject")),
    m: () => void (photos.length && nextRound()),
    ArrowLeft: onCard((at) => focus(at - 1)),
    ArrowRight: onCard((at) => (at + 1 < photos.length ? focus(at + 1) : nextRound())),
    ArrowUp: onCard((at) => focus(at - columns())),
    ArrowDown: onCard((at) => focus(at + columns())),
  });

  function card(photo, at) {
    const given = answerOf(photo);
    const isSaving = Boolean(given && isUnderWay(given));
    const verdict = given && !isSaving ? given.verdict : "";
    const button = (own, icon, label) => html`<button
      type="button" class="button is-${own}" tabindex="-1" aria-pressed=${verdict === own} onClick=${() => judge(at, own)}
    >
      <${Icon} name=${icon} />${label}
    </button>`;
    const now = uncertain.find(({ id }) => id === photo.id);
    return html`<div key=${photo.id} class="card" role="group" aria-label=${photo.name} data-verdict=${verdict}>
      <${Thumbnail} photo=${photo} />
      <div class="answers">
        ${button("reject", "cross", "No")}
        <span class="count" title=${now && (now.tagged ? "Tagged now" : "Not tagged now")}>
          ${isSaving ? "Saving…" : now && percent(now.probability)}
        </span>
        ${button("confirm", "check", "Yes")}
      </div>
    </div>`;
  }

  const change = counts.tagged - start.tagged;
  const tally = html`<span role="status">
    <a class="link" href=${wordUrl(word)}>${count(counts.tagged)} tagged</a>
    ${change !== 0 && html`<span class="change">${change > 0 ? "+" : "−"}${number(Math.abs(change))}</span>`}
    ${` · ${number(counts.keyworded)} confirmed · ${number(counts.rejected)} rejected`}
    ${isDone && " · The next photos come once this is learnt."}
  </span>`;

  return html`<div class="sheet review">
    <${Heading} title="Does it show ${quoted(word)}?" lead=${tally}>
      <span class="hints"><kbd>Y</kbd>yes<kbd>N</kbd>no<kbd>→</kbd>skip</span>
      <button type="button" class="button" onClick=${undo}><${Icon} name="undo" />Undo</button>
      ${photos.length > 0 && html`<button type="button" class="button primary" onClick=${nextRound}>More photos</button>`}
    <//>
    ${
      photos.length
        ? html`<div key=${rounds.length} ref=${cards} class="cards" tabindex="-1">${photos.map(card)}</div>`
        : status.value?.learning || answer.epoch !== epoch.value
          ? html`<${Loading} text="Looking for photos to ask about…" />`
          : html`<${State} icon="check" title=${asked.size ? "Nothing more to ask" : "Nothing to ask"}>
            <p>
              ${asked.size ? "You have seen the" : "There are no"} photos that could go either way for ${quoted(word)}.
            </p>
            <a class="button" href="/review">Review another word</a>
          <//>`
    }
  </div>`;
}
