// The hits of one search, fetched a page at a time.

import * as api from "./api.js";

const PAGE_SIZE = 100;

/** Fires `change` when it has more photos, or an `error` in their place. */
export class Results extends EventTarget {
  #loading = null;

  static async of(search, signal) {
    return new Results(
      search,
      await api.get("search", { ...search, limit: PAGE_SIZE, facets: true, closest: true }, signal),
    );
  }

  constructor(search, firstPage) {
    super();
    Object.assign(this, firstPage, { search, error: null });
  }

  get isByDate() {
    return this.sort !== "best";
  }

  /** After a failure it waits for `retry`, or every turn of the wheel would ask again. */
  more() {
    if (this.cursor && !this.error) this.#loading ??= this.#fetch();
    return this.#loading;
  }

  retry() {
    this.error = null;
    this.more();
  }

  async #fetch() {
    try {
      const page = await api.get("search", { ...this.search, limit: PAGE_SIZE, cursor: this.cursor });
      // Learning may have reordered the photos between two pages.
      const known = new Set(this.photos.map(({ id }) => id));
      this.photos.push(...page.photos.filter(({ id }) => !known.has(id)));
      this.cursor = page.cursor;
    } catch (error) {
      this.error = error;
    }
    this.#loading = null;
    this.dispatchEvent(new Event("change"));
  }
}
