import { h } from "./dom.js";

const SVG = "http://www.w3.org/2000/svg";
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
};

export function icon(name) {
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("class", "icon");
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(document.createElementNS(SVG, "path")).setAttribute("d", PATHS[name]);
  return svg;
}

/** `key` is the shortcut that its tooltip names. */
export function iconButton(name, label, onclick, { key, ...attributes } = {}) {
  const title = key ? `${label} (${key})` : label;
  return h(
    `button.round.is-${name}`,
    { type: "button", title, "aria-label": label, onclick, ...attributes },
    icon(name),
  );
}
