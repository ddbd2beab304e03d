// The countries, in the Web Mercator projection, in which the world is the square from 0 to 1.

import { feature } from "../../vendor/topojson.js";
import { clamp } from "../parts/format.js";

const RADIANS = Math.PI / 180;
const EDGE = 85.0511;

export function project(longitude, latitude) {
  const y = Math.asinh(Math.tan(clamp(latitude, -EDGE, EDGE) * RADIANS));
  return [longitude / 360 + 0.5, 0.5 - y / (2 * Math.PI)];
}

/** The map's top and bottom edges stand for the poles. */
export function unproject(x, y) {
  const latitude = y <= 0 ? 90 : y >= 1 ? -90 : Math.atan(Math.sinh((0.5 - y) * 2 * Math.PI)) / RADIANS;
  return [clamp((x - 0.5) * 360, -180, 180), latitude];
}

let loading;

/** Each island and mainland as `{path, box, name}`. Only a country's largest has its name. */
export function loadOutlines() {
  loading ??= fetch("/static/vendor/countries.json")
    .then((response) => response.json())
    .then((world) => feature(world, world.objects.countries).features.flatMap(landsOf));
  loading.catch(() => (loading = null));
  return loading;
}

function landsOf({ geometry: { type, coordinates }, properties: { name } }) {
  const lands = (type === "Polygon" ? [coordinates] : coordinates).map((rings) => {
    const [path, box] = [new Path2D(), [Infinity, Infinity, -Infinity, -Infinity]];
    for (const ring of rings) {
      let last;
      for (const point of ring) {
        let [x, y] = project(...point);
        // A coast that crosses the date line goes on beyond the map's edge.
        x += Math.round((last ?? x) - x);
        path[last === undefined ? "moveTo" : "lineTo"](x, y);
        box.splice(0, 4, Math.min(box[0], x), Math.min(box[1], y), Math.max(box[2], x), Math.max(box[3], y));
        last = x;
      }
    }
    return { path, box };
  });
  const area = ({ box }) => (box[2] - box[0]) * (box[3] - box[1]);
  lands.reduce((one, other) => (area(other) > area(one) ? other : one)).name = name;
  return lands;
}

/** The world is `size` pixels wide, and the canvas's top left corner is at `left`, `top` of it. */
export function drawOutlines(canvas, lands, { left, top, size, width, height }) {
  const pen = canvas.getContext("2d");
  const { fill, stroke, color, font } = getComputedStyle(canvas);
  const density = devicePixelRatio;
  Object.assign(canvas, { width: width * density, height: height * density });
  Object.assign(pen, { fillStyle: fill, strokeStyle: stroke, lineWidth: 1 / size, lineJoin: "round" });
  pen.rect(-left * size * density, 0, size * density, canvas.height);
  pen.clip();
  const names = [];
  for (const { path, box, name } of lands) {
    for (const turn of [-1, 0, 1]) {
      const [x0, y0, x1, y1] = box.map((own, at) => (own - (at % 2 ? top : left - turn)) * size);
      if (x1 < 0 || y1 < 0 || x0 > width || y0 > height || Math.max(x1 - x0, y1 - y0) < 1) continue;
      pen.setTransform(size * density, 0, 0, size * density, (turn - left) * size * density, -top * size * density);
      pen.fill(path, "evenodd");
      pen.stroke(path);
      // The middle of a crooked country may be another's.
      const [x, y] = [(x0 + x1) / 2, (y0 + y1) / 2];
      if (name && x1 - x0 > 9 * name.length && pen.isPointInPath(path, x * density, y * density))
        names.push([name, x, y]);
    }
  }
  pen.setTransform(density, 0, 0, density, 0, 0);
  Object.assign(pen, { fillStyle: color, font, textAlign: "center" });
  for (const own of names) pen.fillText(...own);
}
