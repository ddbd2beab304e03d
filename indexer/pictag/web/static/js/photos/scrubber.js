// The timeline beside the grid, which jumps to any month.

import { html, useRef, useState } from "../../vendor/preact.js";
import { useSize } from "../input/gestures.js";
import { clamp, months } from "../parts/format.js";

const LABEL_PIXELS = 20;

export function Scrubber({ layout, y, screen, scrollTo }) {
  const ref = useRef(null);
  const { height } = useSize(ref);
  const [pointed, setPointed] = useState(null);
  // The last months cannot be scrolled to the top, so the keys count on from the one that they chose.
  const [chosen, setChosen] = useState(null);
  const { sections } = layout;
  const first = sections.indexOf(layout.sectionAt(y + 2));
  const at = chosen > first && chosen < sections.length && y + screen >= layout.height ? chosen : first;
  const place = (top) => ({ top: `${(100 * top) / layout.height}%` });
  const title = (section) => months(section.first, section.last);

  function jump(to) {
    setChosen((to = clamp(to, 0, sections.length - 1)));
    scrollTo(sections[to].top);
  }

  function point(event) {
    const top = clamp((event.clientY - ref.current.getBoundingClientRect().top) / height, 0, 1) * layout.height;
    const section = layout.sectionAt(top);
    setPointed(top);
    if (event.type === "pointerdown") ref.current.setPointerCapture(event.pointerId);
    // A short month is shown from its start. A long one can be entered anywhere.
    if (event.buttons) scrollTo(top - section.top < layout.height / 50 ? section.top : top);
  }

  function onKeyDown(event) {
    const steps = { ArrowUp: -1, ArrowLeft: -1, ArrowDown: 1, ArrowRight: 1, PageUp: -12, PageDown: 12 };
    const step = { ...steps, Home: -Infinity, End: Infinity }[event.key];
    if (!step) return;
    event.preventDefault();
    jump(at + step);
  }

  const years = [];
  for (const [year, [{ top }]] of Map.groupBy(sections, (own) => own.first?.slice(0, 4) ?? "–")) {
    const hasRoom = !years.length || ((top - years.at(-1).top) / layout.height) * height >= LABEL_PIXELS;
    if (hasRoom) years.push({ year, top });
  }
  const marked = pointed ?? Math.max(y, sections[at].top);

  return html`<div
    ref=${ref} class="scrubber" role="slider" tabindex="0" aria-label="Timeline" aria-orientation="vertical"
    aria-valuemin="0" aria-valuemax=${sections.length - 1} aria-valuenow=${at} aria-valuetext=${title(sections[at])}
    onPointerDown=${point} onPointerMove=${point} onPointerLeave=${() => setPointed(null)} onKeyDown=${onKeyDown}
  >
    ${years.map(({ year, top }) => html`<span key=${year} class="year" style=${place(top)}>${year}</span>`)}
    <span class="thumb ${pointed === null ? "" : "is-pointed"}" style=${place(Math.min(marked, layout.height))}>
      <span>${title(pointed === null ? sections[at] : layout.sectionAt(pointed))}</span>
    </span>
  </div>`;
}
