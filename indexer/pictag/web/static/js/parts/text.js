// Headings, prose and words as links. Strings only ever become text or attribute values, never markup.

import { html, useLayoutEffect } from "../../vendor/preact.js";
import { reviewUrl, searchUrl, term, wordUrl } from "../state/route.js";
import { quoted } from "./format.js";

export function useTitle(title) {
  useLayoutEffect(() => void (document.title = title ? `${title} – pictag` : "pictag"), [title]);
}

/** A page's title, a line below it, and its actions. */
export function Heading({ title, lead, children }) {
  useTitle(title);
  return html`<header class="heading">
    <div><h1>${title}</h1>${lead && html`<p>${lead}</p>`}</div>
    ${children && html`<div class="actions">${children}</div>`}
  </header>`;
}

export function Section({ title, aside, children, ...attributes }) {
  return html`<section ...${attributes}><div class="label"><h2>${title}</h2>${aside}</div>${children}</section>`;
}

/** A message of the server's, in which commands stand between backticks. */
export const prose = (text) => text.split("`").map((part, at) => (at % 2 ? html`<code>${part}</code>` : part));

export const meter = (share) => html`<span class="meter" style=${{ "--share": share }} aria-hidden="true" />`;

export function chips(words, url = (word) => searchUrl(term(null, word))) {
  return html`<div class="chips">${words.map((word) => html`<a key=${word} class="chip" href=${url(word)}>${word}</a>`)}</div>`;
}

export function wordLinks(word) {
  return html`<p class="about">
    <a class="link" href=${wordUrl(word)}>About ${quoted(word)}</a>
    <a class="link" href=${reviewUrl(word)}>Review it</a>
  </p>`;
}
