import { complete } from "./completion.js";
import { h } from "./dom.js";
import { iconButton } from "./icons.js";

/** A modal dialog, which the browser closes on Escape and which gives the focus back. */
export function openDialog(title, kind, ...children) {
  const dialog = h(
    `dialog.${kind}`,
    {
      "aria-label": title,
      onclose: () => dialog.remove(),
      onclick: (event) => event.target === dialog && dialog.close(),
    },
    h(
      "div",
      {},
      h(
        "header",
        {},
        h("h2", {}, title),
        iconButton("cross", "Close", () => dialog.close()),
      ),
      children,
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** A box that completes the lexicon's words and takes any other. */
export function wordForm(label, placeholder, take) {
  const input = h("input", {
    type: "text",
    maxlength: 500,
    "aria-label": label,
    placeholder,
    enterkeyhint: "done",
  });
  const submit = (typed) => {
    const word = typed.trim().replace(/\s+/g, " ");
    input.value = "";
    if (word) take(word);
  };
  const onsubmit = (event) => {
    event.preventDefault();
    submit(input.value);
  };
  const form = h("form.word-form", { onsubmit }, input);
  complete(input, "words/complete", submit);
  return form;
}

export function askWord(title, take) {
  const form = wordForm("Word", "Type a word, then Enter", (word) => {
    dialog.close();
    take(word);
  });
  const dialog = openDialog(title, "ask", form);
  form.elements[0].focus();
}
