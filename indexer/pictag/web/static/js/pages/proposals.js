// The terms and synonyms that `pictag extend` has proposed for a closed vocabulary.

import { html, useState } from "../../vendor/preact.js";
import { AskWord } from "../parts/dialogs.js";
import { count, quoted } from "../parts/format.js";
import { offsetOf, Pager } from "../parts/pager.js";
import { Awaited } from "../parts/states.js";
import { Heading, prose } from "../parts/text.js";
import { strip } from "../parts/thumbnail.js";
import { useAnswer } from "../state/answers.js";
import { change, unseen } from "../state/changes.js";
import { route } from "../state/route.js";

const PAGE = 50;

function decide(term, verdict, label) {
  const done = `${verdict === "accept" ? "Accepted" : "Refused"} ${quoted(term)}${label ? ` as ${quoted(label)}` : ""}`;
  return change({ term, subject: `The answer to ${quoted(term)}`, done }, "proposals", {
    terms: [term],
    verdict,
    label,
  });
}

export function ProposalsPage() {
  const answer = useAnswer("proposals");
  const [renaming, setRenaming] = useState(null);
  if (!answer.data) return html`<${Awaited} answer=${answer} />`;
  const [offset, total] = [offsetOf(route.value), answer.data.length];

  function row({ term, synonym_of: synonym, parents, count: uses, source, line, passage, pictures }) {
    const isSaving = unseen(answer).some((own) => own.term === term);
    const button = (label, action, kind = "") => html`<button
      type="button" class="button ${kind}" aria-label="${label} ${quoted(term)}" disabled=${isSaving} onClick=${action}
    >${label}</button>`;
    const role = synonym
      ? `Another word for ${quoted(synonym)}`
      : parents.length
        ? `A kind of ${parents.join(", ")}`
        : "A new term";
    return html`<article key=${term} class="proposal" aria-busy=${isSaving}>
      <div>
        <h2>${term}</h2>
        <p class="quiet">${role} · used ${count(uses, "time")}</p>
        <blockquote>${passage} <span class="quiet">${source}, line ${line}</span></blockquote>
        ${pictures.length > 0 && strip(pictures)}
      </div>
      <div class="actions">
        ${button("Refuse", () => decide(term, "refuse"))} ${button("Rename", () => setRenaming(term))}
        ${button("Accept", () => decide(term, "accept"), "primary")}
      </div>
    </article>`;
  }

  const lead = total
    ? "Terms from your texts. None joins the vocabulary until you accept it."
    : prose("None is waiting. `pictag extend TEXTS` proposes terms for a closed vocabulary.");
  return html`<div class="sheet">
    <${Heading} title="Proposals" lead=${lead} />
    ${answer.data.slice(offset, offset + PAGE).map(row)}
    <${Pager} offset=${offset} size=${PAGE} total=${total} />
    ${
      renaming &&
      html`<${AskWord}
      title="Accept ${quoted(renaming)} as" take=${(label) => decide(renaming, "accept", label)} close=${() => setRenaming(null)}
    />`
    }
  </div>`;
}
