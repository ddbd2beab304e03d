// Copies of one picture, side by side. pictag deletes nothing.

import { html, useMemo } from "../../vendor/preact.js";
import { bytes, count, number } from "../parts/format.js";
import { offsetOf, Pager } from "../parts/pager.js";
import { Awaited } from "../parts/states.js";
import { Heading } from "../parts/text.js";
import { Thumbnail } from "../parts/thumbnail.js";
import { useAnswer } from "../state/answers.js";
import { useBrowsing } from "../state/browsing.js";
import { route } from "../state/route.js";

const PAGE = 20;

export function DuplicatesPage() {
  const offset = offsetOf(route.value);
  const answer = useAnswer("duplicates", { offset, limit: PAGE });
  const { total, groups = [] } = answer.data ?? {};
  const photos = useMemo(
    () => [...new Map(groups.flatMap(({ files }) => files.map((file) => [file.id, file]))).values()],
    [answer.data],
  );
  useBrowsing({ photos });

  const copy = (file, at) => html`<figure key=${file.path} class="card">
    <${Thumbnail} photo=${file} />
    <figcaption>
      <strong>${at === 0 ? "The best" : file.is_exact ? "The same bytes" : "Looks the same"}</strong>
      <span>${number(file.width)} × ${number(file.height)} · ${bytes(file.bytes)}</span>
      <span class="quiet path">${file.path}</span>
    </figcaption>
  </figure>`;
  const lead = total
    ? `${count(total, "picture")} with copies. Delete those that you do not want in your file manager, and index again.`
    : total === 0 && "No picture has a copy.";

  return html`<div class="sheet">
    <${Heading} title="Duplicates" lead=${lead} />
    ${groups.map(({ files }) => html`<div key=${files[0].path} class="cards copies">${files.map(copy)}</div>`)}
    ${
      answer.data
        ? html`<${Pager} offset=${offset} size=${PAGE} total=${total} />`
        : html`<${Awaited} answer=${answer} text="Comparing the photos…" />`
    }
  </div>`;
}
