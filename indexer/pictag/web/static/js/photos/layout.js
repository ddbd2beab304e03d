// Where every photo of a search lies, worked out from the months' counts alone. All rows are equally high and hold
// equally many photos, so any place among 100,000 is known without those before it.

import { clamp } from "../parts/format.js";
import { aspect } from "../parts/thumbnail.js";

const HEADING = 48;
// A row of portraits stays short rather than be cropped further.
const MOST_STRETCH = 1.3;

export class Layout {
  /** Each has its `first` and `last` month, the position of its first photo, their `count`, and its `top`. */
  sections = [];

  /** Without `months` there are no headings. */
  constructor(total, months, width) {
    this.isNarrow = width < 600;
    this.gap = this.isNarrow ? 2 : 4;
    this.columns = Math.max(3, Math.round(width / (this.isNarrow ? 130 : 240)));
    this.width = width;
    this.pitch = Math.round(width / this.columns / (this.isNarrow ? 1 : 1.25)) + this.gap || 1;
    this.heading = months.length ? HEADING : 0;
    this.total = total;
    let start = 0;
    for (const { month, count } of months.length ? months : [{ count: total }]) {
      const open = this.sections.at(-1);
      // Months with few photos share a row.
      if (open && month && open.count + count <= this.columns) {
        Object.assign(open, { last: month, count: open.count + count });
      } else this.sections.push({ first: month, last: month, start, count });
      start += count;
    }
    this.height = 0;
    for (const section of this.sections) {
      section.top = this.height;
      this.height += this.heading + Math.ceil(section.count / this.columns) * this.pitch;
    }
  }

  sectionAt(y) {
    return this.sections.findLast(({ top }) => top <= y) ?? this.sections[0];
  }

  /** `{start, end, top}` of the row that holds this position. */
  rowOf(position) {
    const { start, count, top } = this.sections.findLast((own) => own.start <= position);
    const row = Math.floor((position - start) / this.columns);
    const first = start + row * this.columns;
    return {
      start: first,
      end: Math.min(first + this.columns, start + count),
      top: top + this.heading + row * this.pitch,
    };
  }

  rowAt(y) {
    const { start, count, top } = this.sectionAt(y);
    const row = Math.floor((y - top - this.heading) / this.pitch);
    return this.rowOf(start + clamp(row * this.columns, 0, count - 1));
  }

  rowsBetween(top, bottom) {
    const rows = [this.rowAt(top)];
    while (rows.at(-1).end < this.total && rows.at(-1).top + this.pitch < bottom) {
      rows.push(this.rowOf(rows.at(-1).end));
    }
    return rows;
  }

  /** `{left, width}` for each photo of a row, any of which may not be at hand yet. */
  share(photos) {
    const height = this.pitch - this.gap;
    const cell = (this.width + this.gap) / this.columns;
    const wanted = photos.map((own) => (own && !this.isNarrow ? aspect(own) * height + this.gap : cell));
    const most = photos.length < this.columns ? 1 : MOST_STRETCH;
    const stretch = Math.min((this.width + this.gap) / wanted.reduce((sum, own) => sum + own), most);
    let right = 0;
    return wanted.map((own) => {
      const left = Math.round(right);
      right += own * stretch;
      return { left, width: Math.round(right) - left - this.gap };
    });
  }
}
