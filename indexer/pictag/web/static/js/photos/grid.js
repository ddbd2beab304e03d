// A search's photos. Only the rows near the screen exist, and all come from one answer, so no two are of different epochs.

import { html, useLayoutEffect, useMemo, useRef, useState } from "../../vendor/preact.js";
import { useSize } from "../input/gestures.js";
import { useKeys } from "../input/keys.js";
import { clamp, count, months, px } from "../parts/format.js";
import { Icon } from "../parts/icons.js";
import { Pick, Thumbnail } from "../parts/thumbnail.js";
import { useBrowsing } from "../state/browsing.js";
import { changes, isUnderWay } from "../state/changes.js";
import { Layout } from "./layout.js";
import { Scrubber } from "./scrubber.js";
import { SelectionBar, useSelection } from "./selection.js";

const STEP = 60;
const MAX_LIMIT = 1000;
// Firefox lays out nothing taller than 17.8 million pixels. A taller grid passes faster than the page scrolls.
const TALLEST = 12_000_000;

export const FIRST_WINDOW = { offset: 0, limit: 2 * STEP };

const headerHeight = () => document.querySelector(".top").offsetHeight;

/** `y` is the place in a grid of this height that lies just below the header. `scrollTo` brings another there. */
function useViewport(ref, height) {
  const [, redraw] = useState(null);
  useLayoutEffect(() => {
    const lifetime = new AbortController();
    for (const type of ["scroll", "resize"]) addEventListener(type, redraw, { signal: lifetime.signal });
    return () => lifetime.abort();
  }, []);
  const scrolled = () => (ref.current ? headerHeight() - ref.current.getBoundingClientRect().top : 0);
  const screen = innerHeight - (ref.current ? headerHeight() : 0);
  const speed = height > TALLEST ? (height - screen) / (TALLEST - screen) : 1;
  const y = scrolled() * (scrolled() > 0 ? speed : 1);
  const scrollTo = (place) => {
    scrollBy(0, place / speed - scrolled());
    redraw({});
  };
  return { y, screen, shift: scrolled() - y, scrollTo };
}

/** How far down the photo at `last.y` has moved, or else its month. */
function displacement(last, { layout, data }) {
  const row = last.layout.rowAt(last.y);
  const at = data.photos.findIndex(({ id }) => id === last.data.photos[row.start - last.data.offset]?.id);
  if (at >= 0) return layout.rowOf(data.offset + at).top - row.top;
  const { first, top } = last.layout.sectionAt(last.y);
  return (layout.sections.find((own) => own.first === first)?.top ?? top) - top;
}

/** `answer` is that for a window of `search`, and `ask` asks for another. While `isStale`, it is the last search's. */
export function Grid({ search, answer: { data }, isStale, ask }) {
  const ref = useRef(null);
  const { width } = useSize(ref);
  const layout = useMemo(() => new Layout(data.total, data.months, width), [data, width]);
  const { y, screen, shift, scrollTo } = useViewport(ref, layout.height);
  const rows = width ? layout.rowsBetween(y - screen / 2, y + 1.5 * screen) : [];
  const photoAt = (position) => data.photos[position - data.offset];
  const selection = useSelection(search);
  // The photo that last had the focus, and the one that is to get it once its row is there.
  const { current: cursor } = useRef({ position: null, wanted: null });

  const offset = Math.max(Math.floor((rows[0]?.start ?? 0) / STEP) - 1, 0) * STEP;
  const limit = Math.min(Math.ceil(((rows.at(-1)?.end ?? STEP) - offset) / STEP + 1) * STEP, MAX_LIMIT);
  useLayoutEffect(() => void ask({ offset, limit }), [offset, limit]);

  // The same photos stay on the screen at another width, and when the timeline grows or shrinks above them.
  const before = useRef(null);
  const key = isStale || JSON.stringify(search);
  useLayoutEffect(() => {
    const last = before.current;
    if (last?.layout.width && last.layout.width !== width && last.y > 0) {
      scrollTo(layout.rowOf(Math.min(last.layout.rowAt(last.y).start, data.total - 1)).top);
    } else if (last?.y > 0 && last.data !== data && last.key === key && layout.heading) {
      const by = displacement(last, { layout, data });
      if (by) scrollTo(y + by);
    }
    before.current = { layout, y, data, key };
    const tile = ref.current.querySelector(`[data-position="${cursor.wanted}"] a`);
    tile?.focus({ preventScroll: true });
    if (tile) cursor.wanted = null;
  });

  function focus(position) {
    cursor.position = cursor.wanted = clamp(position, 0, data.total - 1);
    const { top } = layout.rowOf(cursor.position);
    scrollTo(clamp(y, top + 1.5 * layout.pitch - screen, top - layout.heading));
  }

  const focusedTile = () => document.activeElement.closest("[data-position]")?.dataset;

  function move({ shiftKey }, step) {
    const tile = focusedTile();
    const { top } = layout.rowOf(Math.min(cursor.position ?? 0, data.total - 1));
    const isOnScreen = cursor.position !== null && top + layout.pitch > y && top < y + screen;
    if (!tile) return focus(isOnScreen ? cursor.position : layout.rowAt(y + layout.pitch / 2).start);
    const from = cursor.wanted ?? Number(tile.position);
    focus(step(from));
    if (shiftKey) selection.add(from, cursor.position, data);
  }

  const across = (by) => (event) => move(event, (from) => from + by);
  const down = (by) => (event) =>
    move(event, (from) => {
      const row = layout.rowOf(from);
      const beyond = by > 0 ? row.end : row.start - 1;
      if (beyond < 0 || beyond >= data.total) return from;
      const next = layout.rowOf(beyond);
      return Math.min(next.start + from - row.start, next.end - 1);
    });

  function pick(event, position) {
    event.preventDefault();
    if (event.shiftKey && cursor.picked !== undefined) selection.add(cursor.picked, position, data);
    else selection.toggle(photoAt(position).id);
    cursor.picked = position;
  }

  const keys = {
    ArrowLeft: across(-1),
    ArrowRight: across(1),
    ArrowUp: down(-1),
    ArrowDown: down(1),
    " ": (event) => (focusedTile() ? pick(event, Number(focusedTile().position)) : false),
    "Ctrl+a": () => void selection.add(0, data.total - 1, data),
    Escape: selection.clear,
  };
  useKeys(isStale ? {} : keys);

  const reveal = useRef(null);
  reveal.current = (id, position) => {
    const at = data.photos.findIndex((photo) => photo.id === id);
    if (at >= 0 || position !== null) focus(at >= 0 ? data.offset + at : position);
  };
  useBrowsing({
    search,
    photos: isStale ? [] : data.photos,
    word: !isStale && data.word,
    reveal: (id, position) => reveal.current(id, position),
  });

  /** With nothing selected, the keys judge the photo that has the focus, which moves on before the order changes. */
  function current() {
    const tile = focusedTile();
    const position = Number(tile?.position);
    return tile && { id: tile.id, moveOn: () => position + 1 < data.total && focus(position + 1) };
  }

  const tiles = rows.flatMap(({ start, end, top }) => {
    const photos = Array.from({ length: end - start }, (_, at) => photoAt(start + at));
    return layout.share(photos).map(({ left, width }, at) => {
      const [photo, position] = [photos[at], start + at];
      const style = { left: px(left), top: px(top + shift), width: px(width), height: px(layout.pitch - layout.gap) };
      if (!photo) return html`<div key=${position} class="tile-to-come" style=${style} />`;
      const isPicking = (event) => event.shiftKey || (selection.ids.size > 0 && event.detail > 0);
      return html`<${Tile}
        key=${photo.id} photo=${photo} position=${position} style=${style} isSelected=${selection.ids.has(photo.id)}
        onPick=${(event) => pick(event, position)} onClick=${(event) => isPicking(event) && pick(event, position)}
        onFocus=${() => (cursor.position = position)}
      />`;
    });
  });
  const shown = layout.sections.filter(({ start }) => start >= rows[0]?.start && start < rows.at(-1).end);
  const headings = (layout.heading ? shown : []).map(({ first, last, start, count: size, top }) => {
    const title = months(first, last);
    return html`<div key="month ${first}" class="month" style=${{ top: px(top + shift) }}>
      <h2>${title}</h2>
      <button type="button" class="count" title="Select them" aria-label="Select the ${count(size)} of ${title}"
        onClick=${() => selection.add(start, start + size - 1, data)}>${count(size)}</button>
    </div>`;
  });

  return html`
    <div
      ref=${ref} class="grid ${selection.ids.size ? "is-selecting" : ""}" tabindex="-1" inert=${isStale}
      style=${{ height: px(Math.min(layout.height, TALLEST)) }}
    >
      ${headings}${tiles}
    </div>
    ${
      layout.sections.length > 1 &&
      layout.height > screen &&
      html`<${Scrubber} layout=${layout} y=${y} screen=${screen} scrollTo=${scrollTo} />`
    }
    ${!isStale && html`<${SelectionBar} selection=${selection} word=${data.word} current=${current} />`}
  `;
}

function Tile({ photo, position, style, isSelected, onPick, onClick, onFocus }) {
  const words = [...new Set([...photo.keywords, ...photo.tags])].slice(0, 5);
  const own = changes.value.filter(({ ids, verdict }) => verdict && ids.has(photo.id));
  const isSaving = own.some(isUnderWay);
  // A keyword that was added here is marked for as long as the index has it.
  const added = own.findLast(({ word, state }) => state === "saved" && photo.keywords.includes(word));
  return html`<div class="tile" style=${style} data-id=${photo.id} data-position=${position} aria-busy=${isSaving}>
    <${Thumbnail} photo=${photo} onClick=${onClick} onFocus=${onFocus} />
    <span class="caption" aria-hidden="true">${words.join(" · ") || null}</span>
    ${
      isSaving
        ? html`<span class="mark is-saving">Saving…</span>`
        : added && html`<span class="mark"><${Icon} name="check" /><span>${added.word}</span></span>`
    }
    <${Pick} label="Select ${photo.name}" isOn=${isSelected} tabindex="-1" onClick=${onPick} />
  </div>`;
}
