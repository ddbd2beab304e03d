// Why a photo has a tag.

import { html, useEffect } from "../../vendor/preact.js";
import { minutes, quoted } from "../parts/format.js";
import { Icon } from "../parts/icons.js";
import { Awaited } from "../parts/states.js";
import { chips, meter, prose, wordLinks } from "../parts/text.js";
import { Thumbnail } from "../parts/thumbnail.js";
import { useAnswer } from "../state/answers.js";
import { wordUrl } from "../state/route.js";

const SOURCES = {
  "word vector": "The word fits the picture",
  exemplars: "Your photos of it",
  text: "Its title, caption and names",
  "related words": "Related words",
  rejections: "Your rejections",
  "kinds of it": "Kinds of it",
};

/** While it is open, `mark` points at the region or the moment behind the tag. */
export function Reason({ id, word, mark }) {
  const answer = useAnswer(`photos/${id}/reason`, { word });
  const { summary, steps, exemplars, related, text, region: box, time } = answer.data ?? {};
  useEffect(() => {
    mark({ box, time, label: word });
    return () => mark(null);
  }, [String(box), time]);
  if (!answer.data) return html`<div class="reason"><${Awaited} answer=${answer} text="Working it out…" /></div>`;

  const words = (title, some) =>
    some.length > 0 &&
    html`<h3>${title}</h3>${chips(
      some.map((own) => own.word),
      wordUrl,
    )}`;
  return html`<div class="reason">
    <p>${prose(summary)}</p>
    ${
      time !== null
        ? html`<p class="quiet">The video shows it best at ${minutes(time)}.</p>`
        : box && html`<p class="quiet">The outlined part shows it best.</p>`
    }
    ${steps.filter(({ added }) => Math.abs(added) >= 0.005).map(step)}
    ${
      exemplars.length
        ? html`<h3>Its nearest exemplars</h3><div class="exemplars">${exemplars.map(exemplar)}</div>`
        : html`<p class="quiet">No exemplars yet: confirm ${quoted(word)} on some photos to teach it.</p>`
    }
    ${words("Words in its text", text)} ${words("Related words on it", related)} ${wordLinks(word)}
  </div>`;
}

function step({ source, added }) {
  return html`<div class="step ${added < 0 ? "is-against" : ""}">
    <span>${SOURCES[source] ?? source}</span>${meter(Math.abs(added))}
    <span class="count">${added < 0 ? "−" : "+"}${Math.round(100 * Math.abs(added))}</span>
  </div>`;
}

function exemplar({ id, rejected }) {
  const name = rejected ? "A photo on which you rejected it" : "A photo with this keyword";
  return html`<figure key=${id} title=${name} data-verdict=${rejected ? "reject" : "confirm"}>
    <${Thumbnail} photo=${{ id, name }} />
    <figcaption class="mark"><${Icon} name=${rejected ? "cross" : "check"} />${rejected && "rejected"}</figcaption>
  </figure>`;
}
