// A search's photos on a map. It asks no other site, unless the owner has named a tile server.

import { html, useEffect, useLayoutEffect, useMemo, useRef, useState } from "../../vendor/preact.js";
import { fromCentre, useGestures, useSize } from "../input/gestures.js";
import { clamp, count, number, px } from "../parts/format.js";
import { IconButton } from "../parts/icons.js";
import { useTitle } from "../parts/text.js";
import { Picture } from "../parts/thumbnail.js";
import { ActiveFilters } from "../photos/facets.js";
import { epoch, session, useAnswer } from "../state/answers.js";
import { pictureUrl } from "../state/api.js";
import { changed, go, route, withQuery } from "../state/route.js";
import { drawOutlines, loadOutlines, project, unproject } from "./outlines.js";

const TILE = 256;
const MAX_ZOOM = 18;
// Outlines alone say nothing of a place from closer by.
const FIRST_ZOOM = 7;
const PAUSE_MS = 150;
const KEY_PIXELS = 100;
const MARKER_PIXELS = 56;
// The server's cells to a tile's side.
const CELLS = 4;

/** The address has the view as `at=latitude,longitude,zoom`. */
function viewOf(at) {
  const [latitude, longitude, zoom] = (at ?? "").split(",").map(Number);
  const [x, y] = project(longitude, latitude);
  return [x, y, zoom].every(Number.isFinite) ? { x: clamp(x, 0, 1), y, zoom: clamp(zoom, 0, MAX_ZOOM) } : null;
}

function fitting(bounds, { width, height }) {
  const [west, south, east, north] = bounds ?? [-170, -55, 180, 72];
  const [[left, top], [right, bottom]] = [project(west, north), project(east, south)];
  const size = Math.min((width - 120) / (right - left), (height - 160) / (bottom - top));
  return { x: (left + right) / 2, y: (top + bottom) / 2, zoom: clamp(Math.log2(size / TILE) || 0, 0, FIRST_ZOOM) };
}

/**
 * Each cluster's `[x, y]`. One that would cover another moves inside its own cell, where it covers none that has moved.
 * `marker` and `cell` are their sizes as shares of the world's.
 */
function apart(clusters, marker, cell) {
  const points = clusters.map(({ longitude, latitude }) => project(longitude, latitude));
  const margin = Math.min(marker, cell) / 2;
  const inside = (own) => own - (own % cell) + clamp(own % cell, margin, cell - margin);
  const covers = (one, other) => one !== other && one.every((own, axis) => Math.abs(own - other[axis]) < marker);
  const moved = new Set();
  for (let next; (next = points.find((own) => !moved.has(own) && points.some((other) => covers(own, other)))); ) {
    moved.add(Object.assign(next, next.map(inside)));
  }
  return points;
}

export function MapPage() {
  const { q, like, all, at } = route.value;
  const search = { q, like, all };
  const ref = useRef(null);
  const room = useSize(ref);
  const whole = useAnswer("map", { ...search, box: "-180,-90,180,90", zoom: 0 });
  const [moved, setMoved] = useState(null);
  useLayoutEffect(() => setMoved(null), [at, q]);
  const view = moved ?? viewOf(at) ?? fitting(whole.data?.bounds, room);
  const size = TILE * 2 ** view.zoom;
  const frame = { ...room, size, left: view.x - room.width / size / 2, top: view.y - room.height / size / 2 };
  useTitle("Map");

  // Whole tiles, so that a small move asks nothing new.
  const level = Math.round(view.zoom);
  const tiles = 2 ** level;
  const [x0, y0] = [frame.left, frame.top].map((own) => Math.max(Math.floor(own * tiles), 0));
  const [x1, y1] = [frame.left + room.width / size, frame.top + room.height / size].map((own) =>
    Math.min(Math.ceil(own * tiles), tiles),
  );
  const box = [...unproject(x0 / tiles, y1 / tiles), ...unproject(x1 / tiles, y0 / tiles)].join();
  const answer = useAnswer(
    whole.data && room.width && "map",
    { ...search, box, zoom: Math.floor(view.zoom) },
    { keep: true, pause: PAUSE_MS },
  );

  const address = () => {
    const [longitude, latitude] = unproject(view.x, view.y);
    return changed({ at: [latitude.toFixed(5), longitude.toFixed(5), view.zoom.toFixed(2)].join() });
  };
  const remember = () => moved && go(address(), { replace: true });
  useEffect(() => {
    const timer = setTimeout(remember, 3 * PAUSE_MS);
    return () => clearTimeout(timer);
  }, [moved]);

  /** Zooms about a point from the centre, after a move by so many pixels. */
  const move = (dx, dy, factor = 1, x = 0, y = 0) =>
    setMoved((last) => {
      const from = last ?? view;
      const zoom = clamp(from.zoom + Math.log2(factor), 0, MAX_ZOOM);
      const [before, after] = [TILE * 2 ** from.zoom, TILE * 2 ** zoom];
      const shifted = (place, by, point) => clamp(place + (point - by) / before - point / after, 0.001, 0.999);
      return { x: shifted(from.x, dx, x), y: shifted(from.y, dy, y), zoom };
    });
  const gestures = useGestures({ pan: move, zoom: (...how) => move(0, 0, ...how) });

  function onKeyDown(event) {
    const steps = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
    const [dx, dy, factor] = { ...steps, "+": [0, 0, 2], "=": [0, 0, 2], "-": [0, 0, 0.5] }[event.key] ?? [];
    if (dx === undefined || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    move(dx * KEY_PIXELS, dy * KEY_PIXELS, factor);
  }

  const placeOf = (x, y) => ({ left: px((x - frame.left) * size), top: px((y - frame.top) * size) });
  const clusters = (answer.values?.q === q && answer.data?.clusters) || [];
  const points = useMemo(
    () => apart(clusters, MARKER_PIXELS / size, 1 / CELLS / 2 ** answer.values?.zoom),
    [clusters, size],
  );
  // The answer covers whole tiles, so some markers lie beyond the edges, where the focus could not be seen.
  const isInView = (x, y) =>
    Math.abs(x - view.x) * size < room.width / 2 && Math.abs(y - view.y) * size < room.height / 2;
  const cluster = ({ latitude, longitude, count: photos, query, photo }, at) => html`<a
    key=${query} class="cluster" href=${withQuery("/", { ...search, q: query })} draggable=${false} onClick=${remember}
    style=${placeOf(...points[at])} aria-label="${count(photos)} near ${latitude.toFixed(2)}, ${longitude.toFixed(2)}"
    tabindex=${isInView(...points[at]) ? 0 : -1}
  >
    <${Picture} src=${pictureUrl(photo)} /><span>${number(photos)}</span>
  </a>`;
  const template = session.value?.tiles;
  const tile = (x, y) => {
    const src = template.replace("{z}", level).replace("{x}", x).replace("{y}", y);
    const style = { ...placeOf(x / tiles, y / tiles), width: px(size / tiles + 0.5) };
    return html`<${Picture} key=${src} src=${src} class="map-tile" style=${style} referrerpolicy="origin" />`;
  };
  const range = (from, to) => Array.from({ length: to - from }, (_, step) => from + step);
  const { located, total } = whole.data ?? {};
  const problem = (whole.error ?? answer.error)?.message;

  return html`<div class="map-page">
    <div
      ref=${ref} class="map" role="group" aria-label="Map. The arrow keys move it, and plus and minus zoom." tabindex="0"
      ...${gestures} onKeyDown=${onKeyDown} onDblClick=${(event) => move(0, 0, 2, ...fromCentre(ref.current, event))}
    >
      <${Outlines} frame=${frame} />
      ${template && room.width > 0 && whole.data && range(x0, x1).flatMap((x) => range(y0, y1).map((y) => tile(x, y)))}
      ${clusters.map(cluster)}
    </div>
    <div class="map-summary">
      <h1>${whole.data ? `${count(located)} on the map` : "Map"}</h1>
      ${located < total && html`<p class="quiet">${number(total - located)} more ${total - located === 1 ? "has" : "have"} no position.</p>`}
      ${problem && html`<p role="alert">${problem}</p>`}
      <${ActiveFilters} search=${search} filters=${[]} />
    </div>
    <div class="map-zoom">
      <${IconButton} name="plus" label="Zoom in" data-repeats onClick=${() => move(0, 0, 2)} />
      <${IconButton} name="minus" label="Zoom out" data-repeats onClick=${() => move(0, 0, 0.5)} />
    </div>
    <p class="map-credit">${template ? `Tiles: ${new URL(template).host}` : "Outlines: Natural Earth"}</p>
  </div>`;
}

function Outlines({ frame }) {
  const ref = useRef(null);
  const [lands, setLands] = useState([]);
  const [theme, setTheme] = useState(null);
  useEffect(() => void loadOutlines().then(setLands, () => {}), [epoch.value]);
  // A canvas keeps the colours that it was drawn in. Its style's transition tells of others.
  useLayoutEffect(() => drawOutlines(ref.current, lands, frame), [lands, theme, ...Object.values(frame)]);
  return html`<canvas ref=${ref} aria-hidden="true" onTransitionEnd=${setTheme} />`;
}
