// A list of suggestions below a text box.

import * as api from "./api.js";
import { fill, h } from "./dom.js";
import { number } from "./format.js";

const PAUSE_MS = 70;
let lists = 0;

/** `choose` gets a suggestion's text. Enter with none highlighted is left to the form: typed text always wins. */
export function complete(input, endpoint, choose) {
  const list = h("ul.suggestions", { id: `suggestions-${++lists}`, role: "listbox", hidden: true });
  let options = [];
  let active = -1;
  let timer, request;

  function draw(suggestions, highlighted = -1) {
    [options, active] = [suggestions, highlighted];
    fill(list, options.map(option));
    list.hidden = !options.length;
    input.setAttribute("aria-expanded", !list.hidden);
    input.setAttribute("aria-activedescendant", list.children[active]?.id ?? "");
  }

  function option({ text, word, count }, at) {
    // Taking the focus from the box would close the list before the click arrives.
    const handlers = { onmousedown: (event) => event.preventDefault(), onclick: () => take(text) };
    return h(
      "li",
      { id: `${list.id}-${at}`, role: "option", "aria-selected": String(at === active), ...handlers },
      h("span", {}, word),
      count > 0 && h("span.count", {}, number(count)),
    );
  }

  function close() {
    clearTimeout(timer);
    request?.abort();
    draw([]);
  }

  function take(text) {
    close();
    input.value = text;
    choose(text);
  }

  input.addEventListener("input", () => {
    if (!input.value.trim()) return close();
    clearTimeout(timer);
    request?.abort();
    draw(options);
    timer = setTimeout(() => {
      request = new AbortController();
      // Suggestions are a convenience. If the engine is down, the search itself says so.
      api.get(endpoint, { q: input.value }, request.signal).then(draw, () => {});
    }, PAUSE_MS);
  });
  input.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: options.length }[event.key];
    if (list.hidden || event.isComposing) return;
    if (step) draw(options, ((active + 1 + step) % (options.length + 1)) - 1);
    else if (event.key === "Enter" && active >= 0) take(options[active].text);
    else if (event.key === "Escape") close();
    else return;
    event.preventDefault();
  });
  input.addEventListener("blur", close);
  input.form.addEventListener("submit", close);

  const attributes = {
    role: "combobox",
    "aria-controls": list.id,
    "aria-autocomplete": "list",
    autocomplete: "off",
  };
  for (const [name, value] of Object.entries(attributes)) input.setAttribute(name, value);
  input.autocapitalize = "none";
  input.after(list);
  draw([]);
}
