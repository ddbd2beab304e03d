// One word: its photos, its relatives, and how its tags have fared with the owner.

import { html } from "../../vendor/preact.js";
import { count, number, quoted } from "../parts/format.js";
import { Awaited } from "../parts/states.js";
import { chips, Heading, prose, Section } from "../parts/text.js";
import { strip } from "../parts/thumbnail.js";
import { useAnswer } from "../state/answers.js";
import { useBrowsing } from "../state/browsing.js";
import { reviewUrl, route, searchUrl, wordUrl } from "../state/route.js";

const SHOWN = 18;

export function WordPage() {
  const answer = useAnswer("word", { word: route.value.word });
  const report = answer.data;
  const search = report && { q: report.links[0].query };
  const best = useAnswer(search && "search", { ...search, limit: SHOWN });
  useBrowsing({ search, photos: best.data?.photos, word: report?.word });
  if (!report) return html`<${Awaited} answer=${answer} />`;

  const { word, withheld, links, checked, related, parents, kinds } = report;
  const figure = ({ label, count: photos, query }) => html`<a key=${label} class="figure" href=${searchUrl(query)}>
    <strong>${number(photos)}</strong><span>${label}</span>
  </a>`;
  const relative = (own) => html`<a
    key=${own.word} class="facet relative" href=${searchUrl(own.query)} title="${count(own.photos)} with both words"
  >
    <span>${own.word}</span><span class="count">${number(own.photos)}</span>
  </a>`;

  return html`<div class="sheet">
    <${Heading} title=${word} lead=${nature(report)}>
      ${!withheld && html`<a class="button primary" href=${reviewUrl(word)}>Review</a>`}
    <//>
    <div class="figures">
      ${links.map(figure)}
      ${
        checked &&
        html`<div class="figure">
        <strong>${number(checked.right)} of ${number(checked.right + checked.wrong)}</strong>
        <span>tags that you checked were right</span>
      </div>`
      }
    </div>
    <div class="word-body">
      <${Section} title="Best photos">
        ${
          !best.data
            ? html`<${Awaited} answer=${best} />`
            : best.data.total
              ? strip(best.data.photos)
              : html`<p class="quiet">No photo has ${quoted(word)}. A review shows those that come closest.</p>`
        }
      <//>
      <div>
        <${Section} title="On the same photos">
          ${related.length ? related.map(relative) : html`<p class="quiet">It has not met other words yet.</p>`}
        <//>
        ${parents.length > 0 && html`<${Section} title="A kind of">${chips(parents, wordUrl)}<//>`}
        ${kinds.length > 0 && html`<${Section} title="Kinds of it">${chips(kinds, wordUrl)}<//>`}
      </div>
    </div>
  </div>`;
}

function nature({ is_name: isName, forms, withheld }) {
  if (withheld) return prose(withheld);
  const meaning = isName ? "A name: it means what your photos of it show." : "A word of the lexicon.";
  return forms.length ? `${meaning} Also found as ${forms.join(", ")}.` : meaning;
}
