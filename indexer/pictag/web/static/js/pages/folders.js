// Adding photos: choosing a folder of this computer, and watching it being read.

import { html, useState } from "../../vendor/preact.js";
import { count } from "../parts/format.js";
import { Icon } from "../parts/icons.js";
import { ScanProgress } from "../parts/notices.js";
import { Awaited, State } from "../parts/states.js";
import { Heading, prose, Section } from "../parts/text.js";
import { poll, session, status, useAnswer } from "../state/answers.js";
import * as api from "../state/api.js";
import { reporting } from "../state/changes.js";
import { go, route, withQuery } from "../state/route.js";

const folderUrl = (folder) => withQuery("/folders", { folder });
const thenPoll = (request) => reporting(request).then(() => poll(true));

export function FoldersPage() {
  const { is_owner: isOwner, scan } = session.value ?? {};
  const isFirst = !status.value?.photos;
  if (!isOwner) {
    return html`<${State} icon="photo" title=${isFirst ? "No photos yet" : "Add photos"}>
      <p>Folders can be chosen only in the owner's browser, on the computer that runs the gallery. Or, in a terminal there:</p>
      <pre>pictag index ~/Pictures</pre>
      <p class="quiet">The gallery follows by itself.</p>
    <//>`;
  }
  const lead = "Choose a folder. pictag reads the photos in it and in its subfolders, and never changes one.";
  return html`<div class="sheet is-narrow">
    <${Heading} title=${isFirst ? "Welcome to pictag" : "Add photos"} lead=${lead} />
    ${scan && html`<${Scan} scan=${scan} />`} ${scan?.state !== "running" && html`<${Chooser} />`}
  </div>`;
}

function Scan({ scan }) {
  const { state, folder, added, failed, failures, notes, message } = scan;
  const titles = { running: "Reading", done: "Finished", stopped: "Stopped", failed: "Could not finish" };
  return html`<section class="scan" tabindex="-1">
    <h2>${titles[state]} <span class="path">${folder}</span></h2>
    ${
      state === "running"
        ? html`<${ScanProgress} scan=${scan} /><p class="quiet">You can search while it goes on. Keep the gallery running.</p>`
        : html`<p role="status">${message ? prose(message) : `${count(added)} added.`}</p>`
    }
    ${notes.slice(-3).map((note) => html`<p class="quiet">${prose(note)}</p>`)}
    ${
      failed.length > 0 &&
      html`<details>
      <summary>${count(failures, "file")} could not be read</summary>
      ${failed.map(({ path, reason }) => html`<p><span class="path">${path}</span>: ${reason}</p>`)}
      ${failures > failed.length && html`<p>${prose("`pictag index FOLDER` lists them all.")}</p>`}
    </details>`
    }
    <div class="actions">
      ${status.value?.photos > 0 && html`<a class="button primary" href="/">See the photos</a>`}
      ${state === "running" && html`<button type="button" class="button" onClick=${() => thenPoll(api.remove("scan"))}>Stop</button>`}
    </div>
  </section>`;
}

function Chooser() {
  const answer = useAnswer("folders", { path: route.value.folder });
  const [options, setOptions] = useState({ faces: false, text: false });
  const { path = route.value.folder, parent, folders = [], photos, places = [], indexed = [] } = answer.data ?? {};
  const isRemembered = (name) => Boolean(answer.data?.remembered.includes(name));

  function open(event) {
    event.preventDefault();
    go(folderUrl(event.target.elements[0].value.trim()), { stay: true });
  }

  async function start() {
    await thenPoll(api.post("scan", { folder: path, ...options }));
    go(folderUrl(path));
  }

  const option = (name, label, note) => html`<label class="option">
    <input
      type="checkbox" checked=${options[name] || isRemembered(name)} disabled=${isRemembered(name)}
      onChange=${({ target }) => setOptions({ ...options, [name]: target.checked })}
    />
    <span>${label} <span class="quiet">${isRemembered(name) ? "is on for this index." : note}</span></span>
  </label>`;
  const entry = (name, to, icon = "folder") => html`<a key=${to} class="facet" href=${folderUrl(to)} data-stay>
    <${Icon} name=${icon} /><span>${name}</span>
  </a>`;
  const chips = (some) => html`<div class="chips">
    ${some.map((own) => html`<a key=${own.path} class="chip" href=${folderUrl(own.path)} data-stay>${own.name}</a>`)}
  </div>`;

  return html`<div class="chooser">
    ${chips(places)}
    <form onSubmit=${open}>
      <input
        key=${path} data-key="folder" type="text" aria-label="Folder" spellcheck=${false} defaultValue=${path}
        readOnly=${answer.isLoading}
      />
      <button class="button">Open</button>
    </form>
    <div class="folders" role="group" aria-label="Subfolders" tabindex="0">
      ${parent && entry("Up one folder", parent, "left")} ${folders.map((own) => entry(own.name, own.path))}
      ${!answer.data && html`<${Awaited} answer=${answer} />`}
    </div>
    ${answer.data && html`<p class="quiet">${count(photos)} directly in it, and ${count(folders.length, "subfolder")}.</p>`}
    ${option("faces", "Find faces", "to group and name people. Slower.")}
    ${option("text", "Read printed text", "to find signs and documents. Slower.")}
    <button type="button" class="button primary" disabled=${!answer.data} onClick=${start}>Add this folder</button>
    ${
      indexed.length > 0 &&
      html`<${Section} title="Added before: choose one to look for changes">${chips(indexed.map((own) => ({ name: own, path: own })))}<//>`
    }
  </div>`;
}
