import { html } from "../../vendor/preact.js";
import { changed } from "../state/route.js";
import { number } from "./format.js";

/** Links to the pages before and after one that starts at the address's `offset`. */
export function Pager({ offset, size, total }) {
  const link = (to, label) =>
    html`<a class="button" data-key=${label} href=${changed({ offset: to || null })}>${label}</a>`;
  return (
    (offset > 0 || total > size) &&
    html`<nav class="pager" aria-label="Pages">
      ${offset > 0 && link(Math.max(Math.min(offset, total) - size, 0), "Previous")}
      ${offset < total && html`<span class="quiet">${number(offset + 1)} to ${number(Math.min(offset + size, total))} of ${number(total)}</span>`}
      ${offset + size < total && link(offset + size, "Next")}
    </nav>`
  );
}

export const offsetOf = ({ offset }) => Math.max(Number.parseInt(offset, 10) || 0, 0);
