// The words that the photos have. It is also where a review starts.

import { html } from "../../vendor/preact.js";
import { count, number } from "../parts/format.js";
import { Awaited } from "../parts/states.js";
import { Heading, Section } from "../parts/text.js";
import { Picture } from "../parts/thumbnail.js";
import { status, useAnswer } from "../state/answers.js";
import { signedUrl } from "../state/api.js";
import { changed, go, reviewUrl, route, wordUrl } from "../state/route.js";

const SHOWN = 300;

const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

export function WordsPage() {
  return html`<${Lexicon} url=${wordUrl} title="Words" lead="Your keywords, and the tags that pictag gave." />`;
}

export function ReviewPage() {
  const { proposals = 0, closed } = status.value?.features ?? {};
  const way = (href, title, text) => html`<a class="figure" href=${href}><b>${title}</b><small>${text}</small></a>`;
  const lead = "Choose a word. pictag shows the photos that it is least sure of, and learns from each answer.";
  return html`<${Lexicon} url=${reviewUrl} title="Review" lead=${lead}>
    <div class="figures">
      ${way("/review?by=photo", "Photo by photo", "Check each photo's tags, and accept them.")}
      ${way("/duplicates", "Duplicates", "Compare the copies of a picture.")}
      ${(closed || proposals > 0) && way("/proposals", count(proposals, "proposal"), "Terms that your texts suggest.")}
    </div>
  <//>`;
}

function Lexicon({ url, title, lead, children }) {
  const { find = "", own: onlyOwn } = route.value;
  const answer = useAnswer("words");
  const typed = folded(find.trim());
  const listed = (answer.data ?? [])
    .filter((own) =>
      typed
        ? [own.word, ...own.forms].some((form) => folded(form).includes(typed))
        : own.photos || (onlyOwn && own.is_own),
    )
    .filter((own) => !onlyOwn || own.is_own)
    .sort((one, other) => other.photos - one.photos);
  const filter = (changes) => go(changed(changes), { replace: true });

  function onSubmit(event) {
    event.preventDefault();
    const best = listed.find(({ word }) => folded(word) === typed) ?? listed[0];
    if (best) go(url(best.word));
  }

  const card = ({ word, photos }) => html`<a key=${word} class="word-card" href=${url(word)}>
    ${photos ? html`<${Picture} loading="lazy" src=${signedUrl("word/cover", { word })} />` : html`<span class="blank" />`}
    <span><strong>${word}</strong><span class="count">${count(photos)}</span></span>
  </a>`;
  const list = (name, words) =>
    words.length > 0 &&
    html`<${Section} title=${name}>
      <div class="word-cards">${words.slice(0, SHOWN).map(card)}</div>
      ${words.length > SHOWN && html`<p class="quiet">And ${number(words.length - SHOWN)} rarer ones: type to find them.</p>`}
    <//>`;

  return html`<div class="sheet">
    <${Heading} title=${title} lead=${lead}>
      <form onSubmit=${onSubmit}>
        <label>
          <input type="checkbox" checked=${Boolean(onlyOwn)} onChange=${({ target }) => filter({ own: target.checked && 1 })} />
          Only my own words
        </label>
        <input
          type="search" aria-label="Find a word" placeholder="Find a word" value=${find}
          onInput=${({ target }) => filter({ find: target.value })}
        />
      </form>
    <//>
    ${!typed && children}
    ${list(
      "On your photos",
      listed.filter((own) => own.photos),
    )}
    ${list(
      "On no photo yet",
      listed.filter((own) => !own.photos),
    )}
    ${
      !answer.data
        ? html`<${Awaited} answer=${answer} />`
        : !listed.length && html`<p class="quiet">No such word. Add it to a photo, and it spreads to similar ones.</p>`
    }
  </div>`;
}
