import { html, useLayoutEffect, useRef } from "../../vendor/preact.js";
import { WordForm } from "./completion.js";
import { IconButton } from "./icons.js";

/** The ref for a `dialog` that is modal while it is on show. The browser gives the focus back. */
export function useModal(focus) {
  const ref = useRef(null);
  useLayoutEffect(() => {
    const dialog = ref.current;
    dialog.showModal();
    (dialog.querySelector(focus) ?? dialog).focus();
    return () => dialog.close();
  }, []);
  return ref;
}

export function Dialog({ title, kind = "ask", close, children }) {
  const ref = useModal("input, .primary");
  return html`<dialog
    ref=${ref} class=${kind} tabindex="-1" aria-label=${title} onClose=${close}
    onClick=${({ target }) => target === ref.current && close()}
  >
    <div>
      <header><h2>${title}</h2><${IconButton} name="cross" label="Close" onClick=${close} /></header>
      ${children}
    </div>
  </dialog>`;
}

export function AskWord({ title, label = "Word", values, take, close }) {
  const submit = (word) => {
    close();
    take(word);
  };
  return html`<${Dialog} title=${title} close=${close}>
    <${WordForm} label=${label} values=${values} placeholder="Type it, then Enter" take=${submit} />
  <//>`;
}

/** It offers no ordinary word, since a face cannot be called one. */
export function AskName({ take, close }) {
  return html`<${AskWord} title="Who is this?" label="Name" values=${{ names: 1 }} take=${take} close=${close} />`;
}

/** Before a change that Undo cannot take back. */
export function Confirm({ title, text, action, take, close }) {
  const submit = () => {
    close();
    take();
  };
  return html`<${Dialog} title=${title} close=${close}>
    <p>${text}</p>
    <div class="actions">
      <button type="button" class="button" onClick=${close}>Cancel</button>
      <button type="button" class="button primary" onClick=${submit}>${action}</button>
    </div>
  <//>`;
}
