// A text box with suggestions below it.

import { html, useId, useState } from "../../vendor/preact.js";
import { useAnswer } from "../state/answers.js";
import { number } from "./format.js";

const PAUSE_MS = 70;

/**
 * `take` gets the text, and the box. Enter with no suggestion highlighted takes what was typed.
 * `values` are the endpoint's other parameters.
 */
export function Completing({ endpoint, values, take, form, children, ...attributes }) {
  const id = useId();
  const [{ typed = "", chosen }, setState] = useState({});
  // Suggestions are a convenience. If the engine is down, the search itself says so.
  const answer = useAnswer(typed.trim() && endpoint, { ...values, q: typed }, { keep: true, pause: PAUSE_MS });
  const options = answer.data ?? [];
  const active = options.findIndex(({ text }) => text === chosen);

  function finish(event, text) {
    const [box] = event.target.closest("form").elements;
    event.preventDefault();
    setState({});
    take((text ?? box.value).trim(), box);
  }

  function onKeyDown(event) {
    const step = { ArrowDown: 1, ArrowUp: options.length }[event.key];
    if (event.isComposing) return;
    if (event.key === "Enter" && active >= 0) return finish(event, chosen);
    if (step) setState({ typed, chosen: options[((active + 1 + step) % (options.length + 1)) - 1]?.text });
    else if (event.key === "Escape" && options.length) setState({});
    else if (event.key === "Escape" && !event.target.closest("dialog:not(.viewer)")) {
      (event.target.closest("[tabindex]") ?? document.querySelector("main")).focus({ preventScroll: true });
    } else return;
    event.preventDefault();
  }

  // Taking the focus from the box would close the list before the click arrives.
  const option = ({ text, word, count }, at) => html`<li
    key=${text} id="${id}-${at}" role="option" aria-selected=${at === active}
    onMouseDown=${(event) => event.preventDefault()} onClick=${(event) => finish(event, text)}
  >
    <span>${word}</span>${count > 0 && html`<span class="count">${number(count)}</span>`}
  </li>`;

  return html`<form ...${form} onSubmit=${finish}>
    <input
      role="combobox" autocomplete="off" autocapitalize="none" aria-autocomplete="list" aria-controls=${id}
      aria-expanded=${options.length > 0} aria-activedescendant=${active < 0 ? null : `${id}-${active}`}
      onInput=${({ target }) => setState({ typed: target.value })} onBlur=${() => setState({})} onKeyDown=${onKeyDown}
      ...${attributes}
    />
    <ul id=${id} class="suggestions" role="listbox" aria-label="Suggestions" hidden=${!options.length}>
      ${options.map(option)}
    </ul>
    ${children}
  </form>`;
}

/** A box that completes the lexicon's words and takes any other. */
export function WordForm({ label, take, ...attributes }) {
  const submit = (text, box) => {
    box.value = "";
    if (text) take(text.replace(/\s+/g, " "));
  };
  return html`<${Completing}
    endpoint="words/complete" take=${submit} form=${{ class: "word-form" }}
    type="text" maxlength="500" enterkeyhint="done" aria-label=${label} ...${attributes}
  />`;
}
