import { h, prose } from "./dom.js";
import { iconButton } from "./icons.js";

const SHOWN_MS = 6000;
const area = document.getElementById("toasts");

/** A message in place of the last one. A failure stays until it is dismissed. */
export function toast(message, { action, isFailure = false } = {}) {
  const element = h(
    isFailure ? "div.toast.is-failure" : "div.toast",
    { role: isFailure ? "alert" : null },
    h("span", {}, isFailure ? prose(message) : message),
    action && h("button", { type: "button", onclick: action.run }, action.label),
    isFailure && iconButton("cross", "Dismiss", () => element.remove()),
  );
  area.querySelector(isFailure ? ".is-failure" : ".toast:not(.is-failure)")?.remove();
  area.append(element);
  if (!isFailure) setTimeout(() => element.remove(), SHOWN_MS);
  return element;
}
