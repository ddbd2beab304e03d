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

export function months(one, other) {
  return MONTH.formatRange(...[one, other].sort().map(clock));
}

function clock(taken) {
  return new Date(`${taken.slice(0, 19)}Z`);
}
