// The picture itself: zoomed up to its own pixels, with its faces and a tag's region, or playing as a video.

import { html, useEffect, useRef, useState } from "../../vendor/preact.js";
import { fromCentre, useGestures, useSize } from "../input/gestures.js";
import { useKeys } from "../input/keys.js";
import { clamp, px } from "../parts/format.js";
import { Icon } from "../parts/icons.js";
import { prose } from "../parts/text.js";
import { Picture } from "../parts/thumbnail.js";
import { epoch, retryLater } from "../state/answers.js";
import { check, pictureUrl } from "../state/api.js";
import { faceName } from "./faces.js";

const WHOLE = { scale: 1, x: 0, y: 0 };
// The longer side of the server's preview.
const PREVIEW_PIXELS = 2560;

/** `marked` has the `box`, `time` and `label` of the part that the panel points at. `time` is where a video starts. */
export function Stage({ id, photo, time, marked, swipe }) {
  const ref = useRef(null);
  const room = useSize(ref);
  const [view, setView] = useState(WHOLE);
  const [showsFaces, setShowsFaces] = useState(false);
  const [trouble, setTrouble] = useState(null);
  const [cannotPlay, setCannotPlay] = useState(false);
  const { width = 1, height = 1, faces = [] } = photo ?? {};
  const fit = Math.min(room.width / width, room.height / height);
  // One pixel of the photo on each of the screen's, unless that is hardly larger.
  const actual = Math.max(1 / fit / devicePixelRatio, 2);
  const problem = photo?.unavailable ?? (trouble?.epoch === epoch.value && trouble.message);
  const isPlayer = photo?.kind === "video" && !cannotPlay && !problem;

  const within = ({ scale, x, y }) => {
    const slack = (size, space) => Math.max(size * fit * scale - space, 0) / 2;
    const [across, down] = [slack(width, room.width), slack(height, room.height)];
    return { scale, x: clamp(x, -across, across), y: clamp(y, -down, down) };
  };
  const zoom = (factor, x = 0, y = 0) =>
    setView((last) => {
      const scale = clamp(last.scale * factor, 1, 3 * actual);
      const ratio = scale / last.scale;
      return within({ scale, x: x + (last.x - x) * ratio, y: y + (last.y - y) * ratio });
    });
  const { scale, x, y } = within(view);
  const isZoomed = scale > 1;
  const toggle = (...point) => (isZoomed ? setView(WHOLE) : zoom(actual, ...point));
  const gestures = useGestures({
    pan: (dx, dy) => setView((last) => within({ ...last, x: last.x + dx, y: last.y + dy })),
    zoom,
    swipe: isZoomed ? null : swipe,
  });
  useKeys({ z: () => void (isPlayer || toggle()), f: () => setShowsFaces(!showsFaces) });

  /** An `img` does not tell why it has failed. */
  function explain() {
    check(`photos/${id}/preview`).catch((error) => {
      retryLater(error);
      setTrouble({ message: error.message, epoch: epoch.peek() });
    });
  }

  const outline = ({ box: [left, top, across, down], label }, kind) => {
    const share = (value) => `${100 * value}%`;
    const style = { left: share(left), top: share(top), width: share(across), height: share(down) };
    return html`<span class="outline ${kind}" style=${style}>${label && html`<span>${label}</span>`}</span>`;
  };
  const frame = { width: px(width * fit * scale), height: px(height * fit * scale), translate: `${x}px ${y}px` };
  const wantsAll = isZoomed && photo?.kind !== "video" && Math.max(width, height) > PREVIEW_PIXELS;
  const notice = problem || (cannotPlay && "This browser cannot play this video. Download it to watch it.");

  // Each picture covers the smaller one below it, once it has come.
  const still = () => html`<div class="frame" style=${frame} onErrorCapture=${explain}>
    <${Picture} src=${pictureUrl(id)} />
    <${Picture} src=${pictureUrl(id, "preview")} alt="The photo" fetchpriority="high" />
    ${wantsAll && html`<${Picture} src=${pictureUrl(id, "full")} alt="The photo at full size" />`}
    ${showsFaces && faces.map((face) => outline({ box: face.box, label: faceName(face) }, "is-face"))}
    ${marked?.box && outline(marked, "is-marked")}
  </div>`;

  return html`<div
    ref=${ref} class="stage ${isZoomed ? "is-zoomed" : ""}" ...${!isPlayer && gestures}
    onClick=${(event) => event.target.matches("img") && toggle(...fromCentre(ref.current, event))}
  >
    ${
      photo &&
      (isPlayer ? html`<${Player} id=${id} time=${marked?.time ?? time} fail=${() => setCannotPlay(true)} />` : still())
    }
    ${notice && html`<p class="notice" role="alert"><${Icon} name="warning" /><span>${prose(notice)}</span></p>`}
  </div>`;
}

function Player({ id, time, fail }) {
  const ref = useRef(null);
  useEffect(() => void (time >= 0 && time !== null && (ref.current.currentTime = time)), [time]);
  // A browser that lacks the picture's codec may play the sound alone.
  const onLoadedMetadata = ({ target }) => target.videoWidth || fail();
  return html`<video
    ref=${ref} src=${pictureUrl(id, "original")} controls playsinline preload="metadata" aria-label="The video"
    onError=${fail} onLoadedMetadata=${onLoadedMetadata}
  />`;
}
