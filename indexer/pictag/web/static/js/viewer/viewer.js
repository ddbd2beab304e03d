// One photo over the page that it was opened from.

import { html, useEffect, useLayoutEffect, useRef, useState } from "../../vendor/preact.js";
import { useKeys } from "../input/keys.js";
import { useModal } from "../parts/dialogs.js";
import { number } from "../parts/format.js";
import { IconButton } from "../parts/icons.js";
import { LearningSign, OutageBanner, Toasts, UndoButton } from "../parts/notices.js";
import { Awaited } from "../parts/states.js";
import { useAnswer } from "../state/answers.js";
import * as api from "../state/api.js";
import { browsing } from "../state/browsing.js";
import { reporting } from "../state/changes.js";
import { changed, closePhoto, go, withQuery } from "../state/route.js";
import { Details } from "./details.js";
import { Stage } from "./stage.js";

const AROUND = 41;
// No more of a walk is kept, on either side of the open photo.
const KEPT = 200;

/**
 * The photos before and after this one. Judging a photo changes a search's order, so the arrows keep to the order in which
 * the photos were first met, and add others only at its ends. The position and the total are always the present ones.
 */
function useNeighbours(id) {
  const { photos = [], search } = browsing.value;
  const { data } = useAnswer(search && "search", { ...search, around: id, limit: AROUND });
  const walk = useRef([]);
  const isIt = (photo) => photo.id === id;
  const fresh = data?.photos ?? photos;
  const now = fresh.findIndex(isIt);

  if (!walk.current.some(isIt)) walk.current = [photos, fresh].find((own) => own.some(isIt)) ?? [];
  const met = new Set(walk.current.map((photo) => photo.id));
  const unmet = (some) => (now < 0 ? [] : some.filter((photo) => !met.has(photo.id)));
  let at = walk.current.findIndex(isIt);
  if (at + 3 >= walk.current.length) walk.current = [...walk.current, ...unmet(fresh.slice(now))];
  if (at < 3) walk.current = [...unmet(fresh.slice(0, now)), ...walk.current];
  at = walk.current.findIndex(isIt);
  walk.current = walk.current.slice(Math.max(at - KEPT, 0), at + KEPT);
  at = Math.min(at, KEPT);

  const position = now < 0 || (search && !data) ? null : (data?.offset ?? 0) + now;
  return {
    previous: walk.current[at - 1],
    match: fresh[now] ?? walk.current[at],
    next: at >= 0 ? walk.current[at + 1] : undefined,
    position,
    place:
      position !== null
        ? `${number(position + 1)} of ${number(data?.total ?? photos.length)}`
        : data && at >= 0 && "No longer a match",
  };
}

export function Viewer({ id }) {
  const ref = useModal("[autofocus]");
  const answer = useAnswer(`photos/${encodeURIComponent(id)}`);
  const { previous, match, next, position, place } = useNeighbours(id);
  const [isBare, setBare] = useState(false);
  // The part of this photo that the panel points at.
  const [marked, mark] = useState(null);
  const photo = answer.data;

  const last = useRef(null);
  last.current = [id, position];
  useLayoutEffect(() => () => queueMicrotask(() => browsing.value.reveal?.(...last.current)), []);
  useEffect(() => void (next && (new Image().src = api.pictureUrl(next.id, "preview"))), [next?.id]);

  function step(direction) {
    const to = direction < 0 ? previous : next;
    if (to) go(changed({ photo: to.id }), { replace: true });
  }

  // A file that is only in the cloud cannot be shown, and is not missing.
  const canDownload = photo?.files.some((file, at) => !file.missing && (at === 0 || file.is_copy));
  const download = () =>
    void reporting(api.check(`photos/${id}/original`).then(() => api.save(api.pictureUrl(id, "original"))));

  useKeys({
    ArrowLeft: () => step(-1),
    ArrowRight: () => step(1),
    Escape: closePhoto,
    d: download,
    i: () => setBare(!isBare),
    s: () => go(withQuery("/", { like: id })),
  });

  return html`<dialog
    ref=${ref} class="viewer ${isBare ? "is-bare" : ""}" aria-label="Photo" tabindex="-1"
    onClose=${({ target }) => target === ref.current && target.isConnected && closePhoto()}
  >
    <div class="scene">
      <div class="bar">
        <${IconButton} name="cross" label="Close" shortcut="Esc" onClick=${closePhoto} />
        <span class="spacer">${place}</span>
        <${LearningSign} />
        <${UndoButton} />
        ${
          canDownload &&
          html`<${IconButton} name="download" label="Download the original" shortcut="D" onClick=${download} />`
        }
        <${IconButton} name="info" label="Show or hide the details" shortcut="I" onClick=${() => setBare(!isBare)} />
      </div>
      <${Stage}
        key=${id} id=${id} photo=${photo ?? (answer.error ? null : match)} time=${match?.time}
        marked=${marked?.id === id && marked} swipe=${step}
      />
      ${previous && html`<${IconButton} name="left" label="Previous photo" shortcut="←" data-repeats onClick=${() => step(-1)} />`}
      ${next && html`<${IconButton} name="right" label="Next photo" shortcut="→" data-repeats onClick=${() => step(1)} />`}
    </div>
    <aside key=${id} class="panel" aria-label="Details" tabindex="-1">
      <${OutageBanner} />
      ${
        photo
          ? html`<${Details}
            answer=${answer} word=${match && browsing.value.word} unhide=${() => setBare(false)}
            mark=${(part) => mark(part && { ...part, id })}
          />`
          : html`<${Awaited} answer=${answer} />`
      }
    </aside>
    <${Toasts} />
  </dialog>`;
}
