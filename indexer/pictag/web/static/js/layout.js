// Justified rows: every row fills the width, and no photo is cropped unless it is a sliver.

const [NARROWEST, WIDEST] = [0.45, 3.2];

export function aspect({ width, height }) {
  return Math.min(Math.max(width / height, NARROWEST), WIDEST);
}

/**
 * A box for each photo, and a heading for each run of months if `headingHeight` is set.
 * Photos that are added at the end move nothing above the last row.
 */
export function layOut(photos, { width, rowHeight, gap, headingHeight = 0 }) {
  const boxes = [];
  const headings = [];
  let top = 0;
  for (const run of headingHeight ? runs(photos, width / rowHeight) : [photos]) {
    if (headingHeight) headings.push({ top, first: run[0].taken, last: run.at(-1).taken });
    top += headingHeight;
    for (const { aspects, height } of rows(run.map(aspect), width, rowHeight, gap)) {
      let left = 0;
      for (const own of aspects) {
        const [x, right] = [Math.round(left), Math.round(left + own * height)];
        boxes.push({ left: x, top, width: right - x, height: Math.round(height) });
        left += own * height + gap;
      }
      top += Math.round(height) + gap;
    }
  }
  return { boxes, headings, height: top };
}

/** Each row ends where its height comes closest to the one wanted. */
function* rows(aspects, width, wanted, gap) {
  const heightOf = (row) => (width - gap * (row.length - 1)) / row.reduce((sum, own) => sum + own, 0);
  let row = [];
  for (const own of aspects) {
    const longer = [...row, own];
    if (row.length && heightOf(row) / wanted < wanted / heightOf(longer)) {
      yield { aspects: row, height: heightOf(row) };
      row = [own];
    } else row = longer;
  }
  if (row.length) yield { aspects: row, height: heightOf(row) > 1.25 * wanted ? wanted : heightOf(row) };
}

/** A month with less than a row of photos shares its heading with the next, or the page would be mostly gaps. */
function runs(photos, rowLength) {
  const result = [];
  let length = 0;
  for (const photo of photos) {
    const previous = result.at(-1)?.at(-1);
    const isNewMonth = previous?.taken?.slice(0, 7) !== photo.taken?.slice(0, 7);
    if (!previous || !previous.taken !== !photo.taken || (isNewMonth && length >= 0.8 * rowLength)) {
      result.push([]);
      length = 0;
    }
    result.at(-1).push(photo);
    length += aspect(photo);
  }
  return result;
}

/** The index of the first box that reaches below `y`. */
export function firstBelow(boxes, y) {
  let [low, high] = [0, boxes.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (boxes[middle].top + boxes[middle].height < y) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The index of the box straight above (-1) or below (1) the one at `at`. */
export function neighbour(boxes, at, direction) {
  const offset = ({ left, width }) => Math.abs(left + width / 2 - boxes[at].left - boxes[at].width / 2);
  let best = at;
  for (let other = at; boxes[other]; other += direction) {
    if (boxes[other].top === boxes[at].top) continue;
    if (best !== at && boxes[other].top !== boxes[best].top) break;
    if (best === at || offset(boxes[other]) < offset(boxes[best])) best = other;
  }
  return best;
}
