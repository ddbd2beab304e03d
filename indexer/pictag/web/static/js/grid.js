// The endless grid. Only the tiles near the screen exist, so its cost does not grow with the photos.

import { latest } from "./corrections.js";
import { fill, h, setVars } from "./dom.js";
import { months } from "./format.js";
import { icon } from "./icons.js";
import { firstBelow, layOut, neighbour } from "./layout.js";
import { thumbnail } from "./thumbnail.js";

// In screens: how far around the visible part tiles exist, and how near its end the next page is asked for.
const [DRAWN, FETCHED] = [0.75, 2.5];
const MARKS = { confirm: "check", reject: "cross" };

export class Grid {
  element = h("div.grid", { role: "list", "aria-label": "Photos" });
  selected = new Set();
  #tiles = new Map();
  #headings = h("div", { "aria-hidden": "true" });
  #layout = { boxes: [], headings: [] };
  #current = 0;
  #anchor = 0;
  // Earlier corrections show in which photos there are, and need no mark.
  #since = performance.now();

  /** `results` has `photos`, `isByDate` and `more()`. */
  constructor(results, onSelect, signal) {
    Object.assign(this, { results, onSelect });
    this.element.append(this.#headings);
    let width = 0;
    const observer = new ResizeObserver(() => {
      if (width !== this.element.clientWidth) requestAnimationFrame(() => this.update());
      width = this.element.clientWidth;
    });
    observer.observe(this.element);
    signal.addEventListener("abort", () => observer.disconnect());
    for (const type of ["scroll", "resize"])
      addEventListener(type, () => this.draw(), { passive: true, signal });
  }

  keys = {
    ArrowLeft: (event) => this.#move(event, this.#current - 1),
    ArrowRight: (event) => this.#move(event, this.#current + 1),
    ArrowUp: (event) => this.#move(event, neighbour(this.#layout.boxes, this.#current, -1)),
    ArrowDown: (event) => this.#move(event, neighbour(this.#layout.boxes, this.#current, 1)),
    " ": () => this.#hasFocus && this.#toggle(this.#current),
    "Ctrl+a": () => this.select(this.results.photos.map(({ id }) => id)),
    Escape: () => this.select([]),
  };

  /** The ids that a correction is meant for: the selection, or else the photo with the focus. */
  get targets() {
    if (this.selected.size) return [...this.selected];
    return this.#hasFocus ? [this.results.photos[this.#current].id] : [];
  }

  /** After the photos or the width have changed. */
  update() {
    const width = this.element.clientWidth;
    if (!width) return;
    const [rowHeight, gap] = width < 600 ? [116, 2] : [Math.min(150 + width / 20, 250), 4];
    const headingHeight = this.results.isByDate ? 48 : 0;
    this.#layout = layOut(this.results.photos, { width, rowHeight, gap, headingHeight });
    setVars(this.element, { height: `${this.#layout.height}px` });
    const heading = ({ top, first, last }) =>
      h("h2", { vars: { y: `${top}px` } }, first ? months(first, last) : "No date");
    fill(this.#headings, this.#layout.headings.map(heading));
    this.draw();
  }

  draw() {
    const { boxes, height } = this.#layout;
    if (!boxes.length) return;
    const top = -this.element.getBoundingClientRect().top;
    const from = firstBelow(boxes, top - DRAWN * innerHeight);
    const to = firstBelow(boxes, top + (1 + DRAWN) * innerHeight);
    // The current tile stays wherever the page is scrolled to, or the focus would be lost.
    const wanted = new Set([this.#current, ...Array.from({ length: to - from }, (_, at) => from + at)]);
    for (const [at, tile] of this.#tiles) {
      if (wanted.has(at)) continue;
      // This gives up a picture that is still on its way.
      tile.querySelector("img")?.removeAttribute("src");
      tile.remove();
      this.#tiles.delete(at);
    }
    for (const at of wanted) this.#place(at);
    this.element.classList.toggle("is-selecting", this.selected.size > 0);
    if (height - top < (1 + FETCHED) * innerHeight) this.results.more();
  }

  select(ids) {
    this.selected = new Set(ids);
    this.draw();
    this.onSelect();
  }

  focus(at) {
    if (!this.#layout.boxes[at]) return;
    this.#current = at;
    this.draw();
    const link = this.#tiles.get(at).firstChild;
    link.focus({ preventScroll: true });
    link.scrollIntoView({ block: "nearest" });
  }

  get #hasFocus() {
    return this.element.contains(document.activeElement);
  }

  #place(at) {
    const photo = this.results.photos[at];
    if (!this.#tiles.has(at)) this.#tiles.set(at, this.element.appendChild(this.#tile(photo, at)));
    const tile = this.#tiles.get(at);
    const [link, checkbox, mark] = tile.children;
    for (const [side, pixels] of Object.entries(this.#layout.boxes[at])) tile.style[side] = `${pixels}px`;
    link.tabIndex = at === this.#current ? 0 : -1;
    checkbox.setAttribute("aria-checked", this.selected.has(photo.id));
    const correction = latest(photo.id, this.#since);
    if (tile.correction === correction) return;
    tile.correction = correction;
    tile.dataset.verdict = correction?.verdict ?? "";
    fill(
      mark,
      MARKS[correction?.verdict] && [icon(MARKS[correction.verdict]), h("span", {}, correction.word)],
    );
  }

  #tile(photo, at) {
    const toggle = (event) => {
      event.preventDefault();
      this.#toggle(at, event.shiftKey);
      this.focus(at);
    };
    return h(
      "div.tile",
      { role: "listitem", "aria-posinset": at + 1, "aria-setsize": this.results.total },
      thumbnail(photo, {
        onclick: (event) => (this.selected.size || event.shiftKey) && toggle(event),
        onfocus: () => (this.#current = at),
      }),
      h(
        "button.pick",
        { role: "checkbox", tabindex: -1, "aria-label": `Select ${photo.name}`, onclick: toggle },
        icon("check"),
      ),
      h("span.mark"),
      h(
        "span.caption",
        { "aria-hidden": "true" },
        [...new Set([...photo.keywords, ...photo.tags])].slice(0, 4).join(" · "),
      ),
    );
  }

  #toggle(at, isRange = false) {
    const { photos } = this.results;
    const [from, to] = isRange && this.selected.size ? [this.#anchor, at].sort((a, b) => a - b) : [at, at];
    const method = !isRange && this.selected.has(photos[at].id) ? "delete" : "add";
    for (const { id } of photos.slice(from, to + 1)) this.selected[method](id);
    this.#anchor = at;
    this.select(this.selected);
  }

  #move(event, to) {
    const { boxes } = this.#layout;
    if (!this.#hasFocus) return this.focus(firstBelow(boxes, 120 - this.element.getBoundingClientRect().top));
    if (event.shiftKey && boxes[to]) {
      this.#anchor = this.#current;
      this.selected.add(this.results.photos[this.#current].id);
      this.#toggle(to, true);
    }
    this.focus(to);
  }
}
