// What the page below the photo view shows, so that the view can move through it.

import { signal, useLayoutEffect } from "../../vendor/preact.js";

/** `photos` are those at hand, `search` is the one that they are a part of, and `word` is the one to judge. */
export const browsing = signal({});

/** `reveal(id, position)` is called when the view closes, with its last photo. */
export function useBrowsing({ photos, search, word, reveal }) {
  useLayoutEffect(() => {
    browsing.value = { photos, search, word, reveal };
    return () => (browsing.value = {});
  }, [photos, JSON.stringify(search), word]);
}
