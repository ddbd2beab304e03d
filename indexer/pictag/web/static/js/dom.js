// Building elements. Strings only ever become text nodes or attribute values, never markup.

/** `h("a.chip", {href, onclick}, "text", child)`. Null and false leave an attribute or a child out. */
export function h(selector, attributes = {}, ...children) {
  const [name, ...classes] = selector.split(".");
  const element = document.createElement(name);
  element.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (key === "vars") setVars(element, value);
    else if (value !== null && value !== undefined && value !== false) {
      element.setAttribute(key, value === true ? "" : value);
    }
  }
  return fill(element, ...children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

/** `fill`, after which the element with the same `data-key` has the focus again. */
export function refill(element, ...children) {
  const key = element.contains(document.activeElement) && document.activeElement.dataset.key;
  fill(element, ...children);
  if (key) element.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });
}

export function setVars(element, variables) {
  for (const [name, value] of Object.entries(variables)) element.style.setProperty(`--${name}`, value);
}

/** A message of the server's, in which commands stand between backticks. */
export function prose(message) {
  return message.split("`").map((part, at) => (at % 2 ? h("code", {}, part) : part));
}

export function meter(share) {
  return h("span.meter", { vars: { share }, "aria-hidden": "true" });
}

export function section(title, ...children) {
  return h("section", {}, h("h2.label", {}, title), children);
}

/** Whether a click on a link is meant for this tab. */
export function isPlain(click) {
  return !(click.button || click.ctrlKey || click.metaKey || click.shiftKey || click.altKey);
}
