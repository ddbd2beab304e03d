import { html } from "../../vendor/preact.js";

const PATHS = {
  search: "M4 10.5a6.5 6.5 0 1 0 13 0a6.5 6.5 0 1 0-13 0M15.5 15.5L20 20",
  check: "M5 12.5l4.5 4.5L19 7.5",
  cross: "M6 6l12 12M18 6L6 18",
  plus: "M12 5v14M5 12h14",
  left: "M15 5l-7 7l7 7",
  right: "M9 5l7 7l-7 7",
  undo: "M8 5L4 9l4 4M4 9h10a5 5 0 0 1 0 10h-4",
  info: "M3 12a9 9 0 1 0 18 0a9 9 0 1 0-18 0M12 11v5.5M12 7.7v.1",
  help: "M3 12a9 9 0 1 0 18 0a9 9 0 1 0-18 0M9.5 9.5a2.5 2.5 0 1 1 3.8 2.1c-.8.5-1.3 1-1.3 1.9M12 16.7v.1",
  theme: "M20 14.5A8.5 8.5 0 0 1 9.5 4A8.5 8.5 0 1 0 20 14.5z",
  download: "M12 4v11M7.5 10.5L12 15l4.5-4.5M5 19.5h14",
  filter: "M4 7h16M7 12h10M10 17h4",
  photo: "M4 5h16v14H4zM4 16l4.5-5l4.5 5l2.5-2.5L20 18M15.5 9v.1",
  warning: "M12 4L3 19.5h18zM12 10v4.5M12 17v.1",
  minus: "M5 12h14",
  folder: "M3.5 6h6l2 2.5h9V19h-17z",
  face: "M8 9a4 4 0 1 0 8 0a4 4 0 1 0-8 0M4.5 20a7.5 5 0 0 1 15 0",
  map: "M12 21c-4-4.5-6.5-7.5-6.5-11a6.5 6.5 0 0 1 13 0c0 3.5-2.5 6.5-6.5 11zM10 10a2 2 0 1 0 4 0a2 2 0 1 0-4 0",
};

export function Icon({ name }) {
  return html`<svg viewBox="0 0 24 24" class="icon" aria-hidden="true"><path d=${PATHS[name]} /></svg>`;
}

/** `shortcut` is the key that its tooltip names. */
export function IconButton({ name, label, shortcut, ...attributes }) {
  const title = shortcut ? `${label} (${shortcut})` : label;
  return html`<button type="button" class="round is-${name}" title=${title} aria-label=${label} ...${attributes}>
    <${Icon} name=${name} />
  </button>`;
}
