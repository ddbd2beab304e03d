// The photos that are selected in the grid, and what can be done to them.

import { html, useLayoutEffect, useRef, useState } from "../../vendor/preact.js";
import { useKeys } from "../input/keys.js";
import { AskWord } from "../parts/dialogs.js";
import { bytes, count, number, quoted } from "../parts/format.js";
import { Icon, IconButton } from "../parts/icons.js";
import { toggled } from "../parts/thumbnail.js";
import * as api from "../state/api.js";
import { correct, failure, message, reporting } from "../state/changes.js";

// The server's limits, for one correction and for one answer.
const MAX_SELECTED = 5000;
const PAGE = 1000;

/** It lasts as long as the search does. While `isLoading`, it is not yet whole. */
export function useSelection(search) {
  const [ids, setIds] = useState(new Set());
  const [isLoading, setLoading] = useState(false);
  const request = useRef(null);

  function clear() {
    request.current?.abort();
    setLoading(false);
    setIds(new Set());
  }
  useLayoutEffect(() => clear, [search.q, search.like, search.all]);

  /** From one position to another, which may lie beyond the window at hand. */
  async function add(from, to, window) {
    const [start, end] = [Math.min(from, to), Math.max(from, to) + 1];
    const isAtHand = start >= window.offset && end <= window.offset + window.photos.length;
    const photos = isAtHand
      ? window.photos.slice(start - window.offset, end - window.offset)
      : await fetched(start, Math.min(end, start + MAX_SELECTED));
    setIds((last) => {
      const all = [...new Set([...last, ...photos.map(({ id }) => id)])];
      if (Math.max(all.length, end - start) > MAX_SELECTED) {
        message.value = { text: `At most ${count(MAX_SELECTED)} can be selected at once.` };
      }
      return new Set(all.slice(0, MAX_SELECTED));
    });
  }

  async function fetched(start, end) {
    request.current?.abort();
    const { signal } = (request.current = new AbortController());
    setLoading(true);
    const photos = [];
    try {
      for (let offset = start; offset < end; offset += PAGE) {
        const values = { ...search, offset, limit: Math.min(PAGE, end - offset) };
        photos.push(...(await api.get("search", values, signal)).photos);
      }
    } catch (error) {
      if (!signal.aborted) failure.value = { text: `The photos were not selected. ${error.message}` };
      photos.length = 0;
    }
    if (!signal.aborted) setLoading(false);
    return photos;
  }

  return { ids, isLoading, add, clear, toggle: (id) => setIds((last) => toggled(last, id)) };
}

async function download(ids) {
  const { url, photos, bytes: size, missing } = await api.post("downloads", { ids });
  api.save(api.signedUrl(url.replace(/^\/api\//, "")));
  message.value = { text: `Downloading ${count(photos)}, ${bytes(size)}` };
  if (missing.length) {
    const names = missing.slice(0, 5).join(", ") + (missing.length > 5 ? "…" : "");
    failure.value = { text: `${count(missing.length, "file")} cannot be read, and will be left out: ${names}` };
  }
}

/** `word` is the one that was searched for, if any. `current()` is the photo that has the focus, if any. */
export function SelectionBar({ selection, word, current }) {
  const [asking, setAsking] = useState(null);
  const { ids, isLoading } = selection;

  function judge(verdict, known) {
    if (isLoading) return;
    const photo = !ids.size && current();
    const targets = photo ? [photo.id] : [...ids];
    const take = async (chosen) => {
      if (photo && known) photo.moveOn();
      // A selection outlives a failure, to be tried again.
      if ((await correct(targets, chosen, verdict)) && !photo) selection.clear();
    };
    const title = `${verdict === "confirm" ? "Add a word to" : "Reject a word on"} ${count(targets.length)}`;
    if (!targets.length)
      message.value = { text: "Select photos first: click their circles, or use the arrow keys and Space." };
    else if (known) take(known);
    else setAsking({ title, take });
  }

  const keys = {
    y: () => judge("confirm", word),
    n: () => judge("reject", word),
    a: () => judge("confirm"),
    r: () => judge("reject"),
    d: () => void (ids.size && !isLoading && reporting(download([...ids]))),
  };
  useKeys(keys);
  const action = (key, icon, label, text) => html`<button
    type="button" class="button" aria-label=${label} title="${label} (${key.toUpperCase()})" disabled=${isLoading}
    onClick=${keys[key]}
  >
    <${Icon} name=${icon} /><span>${text}</span>
  </button>`;

  return html`
    ${
      (ids.size > 0 || isLoading) &&
      html`<div class="selection" role="toolbar" aria-label="Selection">
      <${IconButton} name="cross" label="Select none" shortcut="Esc" onClick=${selection.clear} />
      <strong>${isLoading ? "Selecting…" : `${number(ids.size)} selected`}</strong>
      ${word && action("y", "check", `Confirm ${quoted(word)}`, word)}
      ${word && action("n", "cross", `Reject ${quoted(word)}`, `not ${word}`)}
      ${action("a", "plus", "Add a word", "Add…")}
      ${action("r", "cross", "Reject a word", "Reject…")}
      ${action("d", "download", "Download", "Download")}
    </div>`
    }
    ${asking && html`<${AskWord} ...${asking} close=${() => setAsking(null)} />`}
  `;
}
