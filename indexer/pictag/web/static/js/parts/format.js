// Numbers and dates, in the browser's locale.

const NUMBER = new Intl.NumberFormat();
// `taken` is the camera's local time, which must not be moved into the viewer's time zone.
const MONTH = new Intl.DateTimeFormat(undefined, { year: "numeric", month: "long", timeZone: "UTC" });
const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "long", timeStyle: "short", timeZone: "UTC" });

export const number = (value) => NUMBER.format(value);
export const count = (value, noun = "photo") => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const quoted = (word) => `“${word}”`;
export const moment = (taken) => MOMENT.format(clock(taken));

export function minutes(duration) {
  const seconds = Math.round(duration);
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
}

/** Only what the owner said is certain. */
export function percent(share) {
  return `${share < 1 ? Math.min(Math.round(100 * share), 99) : 100}%`;
}

/** Of months such as `2019-05`. Null is that of the photos without a date. */
export function months(one, other = one) {
  return one ? MONTH.formatRange(...[one, other].sort().map((own) => clock(`${own}-01T00:00:00`))) : "No date";
}

export function bytes(size) {
  const power = Math.min(Math.floor(Math.log10(Math.max(size, 1000)) / 3), 3);
  return `${number(Number((size / 1000 ** power).toPrecision(3)))} ${["kB", "MB", "GB"][power - 1]}`;
}

export const px = (value) => `${value}px`;
export const clamp = (value, least, most) => Math.max(least, Math.min(value, most));

function clock(taken) {
  return new Date(`${taken.slice(0, 19)}Z`);
}
