// A photo's keywords, tags and rejections, each with its buttons.

import { html, useRef, useState } from "../../vendor/preact.js";
import { useKeys } from "../input/keys.js";
import { WordForm } from "../parts/completion.js";
import { percent, quoted } from "../parts/format.js";
import { IconButton } from "../parts/icons.js";
import { meter, Section } from "../parts/text.js";
import { correct, sameWord, unseen } from "../state/changes.js";
import { searchUrl, term } from "../state/route.js";
import { Reason } from "./reason.js";

const ORIGINS = {
  user: "Added by you",
  file: "From the file",
  sidecar: "From its sidecar",
  labels: "From a labels file",
};

export const guessesOf = ({ tags, keywords }) =>
  tags.filter(({ word }) => !keywords.some((own) => sameWord(own.word, word)));

/** `word` is what Y and N judge while no tag is chosen. `unhide` brings back a panel that has been put away. */
export function PhotoWords({ answer, word: searched, mark, unhide }) {
  const { id, keywords, rejections } = answer.data;
  const guesses = guessesOf(answer.data);
  const [list, box] = [useRef(null), useRef(null)];
  const [explained, setExplained] = useState(null);
  const saving = unseen(answer, id).filter((own) => own.word);
  const isSaving = (word) => saving.some((own) => sameWord(own.word, word));
  const judge = (word, verdict) => isSaving(word) || correct([id], word, verdict);

  function move(step) {
    const rows = [...list.current.querySelectorAll(".why")];
    const at = rows.indexOf(document.activeElement);
    rows.at(at < 0 ? Math.min(step, 0) : (at + step) % rows.length)?.focus();
  }

  /** With nothing to judge, the key only chooses the first tag: nothing is judged unseen. */
  function judgeChosen(verdict) {
    const chosen = document.activeElement.closest("[data-word]");
    if (!chosen && !searched) return move(1);
    judge(chosen?.dataset.word ?? searched, verdict);
    (chosen?.nextElementSibling ?? chosen?.previousElementSibling)?.querySelector(".why")?.focus();
  }

  const withPanel = (action) => () => {
    unhide?.();
    // By then the panel is there.
    if (list.current.checkVisibility()) action();
    else requestAnimationFrame(action);
  };
  useKeys({
    ArrowDown: withPanel(() => move(1)),
    ArrowUp: withPanel(() => move(-1)),
    y: () => void judgeChosen("confirm"),
    n: () => void judgeChosen("reject"),
    a: withPanel(() => box.current.focus()),
  });

  function keyword({ word, origins }) {
    // A keyword of the file's is never deleted. Rejecting it hides it.
    const [label, verdict] = origins.every((own) => own === "user") ? ["Remove", "forget"] : ["Reject", "reject"];
    const title = origins.map((own) => ORIGINS[own] ?? own).join("; ");
    return html`<span key=${word} class="chip keyword" title=${title} data-word=${word} aria-busy=${isSaving(word)}>
      <a href=${searchUrl(term("keyword", word))}>${word}</a>
      <${IconButton} name="cross" label="${label} ${quoted(word)}" onClick=${() => judge(word, verdict)} />
    </span>`;
  }

  const tag = ({ word, score }) => html`<div key=${word} class="tag" data-word=${word} aria-busy=${isSaving(word)}>
    <div>
      <button
        type="button" class="why" title="Why this tag?" aria-expanded=${word === explained}
        onClick=${() => setExplained(word === explained ? null : word)}
      >
        <span>${word}</span>${meter(score)}<span class="count">${percent(score)}</span>
      </button>
      <${IconButton} name="check" label="Confirm ${quoted(word)}" shortcut="Y" onClick=${() => judge(word, "confirm")} />
      <${IconButton} name="cross" label="Reject ${quoted(word)}" shortcut="N" onClick=${() => judge(word, "reject")} />
    </div>
    ${word === explained && html`<${Reason} id=${id} word=${word} mark=${mark} />`}
  </div>`;

  const rejection = (
    word,
  ) => html`<span key=${word} class="chip rejection" data-word=${word} aria-busy=${isSaving(word)}>
    <s>${word}</s>
    <${IconButton} name="undo" label="Allow ${quoted(word)} again" onClick=${() => judge(word, "forget")} />
  </span>`;

  const isNew = ({ word, verdict, state }) =>
    verdict === "confirm" && state === "saving" && ![...keywords, ...guesses].some((own) => sameWord(own.word, word));

  return html`<div class="photo-words" tabindex="-1">
    <${Section} title="Your keywords">
      <div class="chips">
        ${keywords.map(keyword)}
        ${saving.filter(isNew).map(({ word }) => html`<span class="chip is-saving">Saving ${quoted(word)}…</span>`)}
      </div>
      <${WordForm} ref=${box} label="Add a word" placeholder="Add a word…" take=${(word) => correct([id], word, "confirm")} />
    <//>
    <${Section} title="Tags by pictag">
      <div ref=${list}>${guesses.length ? guesses.map(tag) : html`<p class="quiet">No other word is likely enough.</p>`}</div>
    <//>
    ${rejections.length > 0 && html`<${Section} title="Rejected"><div class="chips">${rejections.map(rejection)}</div><//>`}
  </div>`;
}
