// One photo over the page that it was opened from.

import { pictureProblem, pictureUrl } from "./api.js";
import { correct } from "./corrections.js";
import { details } from "./details.js";
import { fill, h, prose, setVars } from "./dom.js";
import { number } from "./format.js";
import { icon, iconButton } from "./icons.js";
import { changed, closePhoto, go, withQuery } from "./route.js";

const SWIPE_PIXELS = 60;

export class Viewer {
  #stage = h("div.stage");
  #bar = h("header.bar");
  #panel = h("aside.panel", { "aria-label": "Details" });
  #previous = iconButton("left", "Previous photo", () => this.#step(-1), { key: "←" });
  #next = iconButton("right", "Next photo", () => this.#step(1), { key: "→" });
  #element = h(
    "div.viewer",
    { role: "dialog", "aria-modal": "true", "aria-label": "Photo", tabindex: -1 },
    h("div.scene", {}, this.#bar, this.#stage, this.#previous, this.#next),
    this.#panel,
  );
  #id = null;
  #page = {};
  #showing;
  #details;

  constructor(shell) {
    this.shell = shell;
    const point = ({ clientX, clientY }) => {
      const { left, top, width, height } = this.#stage.getBoundingClientRect();
      setVars(this.#stage, {
        point: `${(100 * (clientX - left)) / width}% ${(100 * (clientY - top)) / height}%`,
      });
    };
    this.#stage.addEventListener("mousemove", point);
    this.#stage.addEventListener("click", ({ target }) => target.matches("img") && this.keys.z());
    let touched;
    this.#stage.addEventListener(
      "touchstart",
      ({ touches }) => (touched = touches.length === 1 && touches[0]),
      { passive: true },
    );
    this.#stage.addEventListener("touchend", ({ changedTouches: [end] }) => {
      const [across, down] = [end.clientX - touched.clientX, end.clientY - touched.clientY];
      const isSwipe = Math.abs(across) > Math.max(SWIPE_PIXELS, Math.abs(down)) && visualViewport.scale === 1;
      if (isSwipe) this.#step(-Math.sign(across));
    });
  }

  get isOpen() {
    return this.#id !== null;
  }

  get keys() {
    return {
      ...this.#details.keys,
      y: () => this.#judge("y", "confirm"),
      n: () => this.#judge("n", "reject"),
      ArrowLeft: () => void this.#step(-1),
      ArrowRight: () => void this.#step(1),
      Escape: closePhoto,
      i: () => void this.#element.classList.toggle("is-bare"),
      z: () => void this.#stage.classList.toggle("is-zoomed"),
      s: () => go(withQuery("/", { like: this.#id })),
    };
  }

  /** `page` may have `photos()`, among which the arrows move, `more()`, `reveal(index)` and its `word`. */
  open(id, page) {
    this.#page = page;
    if (id !== this.#id) {
      this.#showing?.abort();
      this.#showing = new AbortController();
      this.#id = id;
      if (!this.#element.isConnected) {
        setVars(this.shell, { width: `${this.shell.clientWidth}px` });
        this.shell.after(this.#element);
      }
      this.shell.inert = true;
      this.#showPicture(id, this.#showing.signal);
      this.#details = details(this.#panel, id, this.#showing.signal, () =>
        this.#element.classList.remove("is-bare"),
      );
    }
    this.#showControls();
    if (!this.#element.contains(document.activeElement)) this.#element.focus();
  }

  close() {
    if (!this.isOpen) return;
    const at = this.#position;
    this.#showing.abort();
    this.#id = null;
    this.#element.remove();
    this.shell.inert = false;
    this.#page.reveal?.(at);
  }

  get #photos() {
    return this.#page.photos?.() ?? [];
  }

  get #position() {
    return this.#photos.findIndex(({ id }) => id === this.#id);
  }

  /** With no tag chosen, the keys mean what they mean on the page below. */
  #judge(key, verdict) {
    const isOwn = document.activeElement.closest("[data-word]") || !this.#page.word || this.#position < 0;
    if (isOwn) this.#details.keys[key]();
    else correct([this.#id], this.#page.word, verdict);
  }

  async #step(direction) {
    if (this.#position < 0) return;
    if (!this.#photos[this.#position + direction] && direction > 0) await this.#page.more?.();
    const photo = this.isOpen && this.#photos[this.#position + direction];
    if (photo) go(changed({ photo: photo.id }), { replace: true });
  }

  #showControls() {
    const at = this.#position;
    if (at >= 0 && at + 5 > this.#photos.length)
      this.#page.more?.()?.then(() => this.isOpen && this.#showArrows());
    this.#showArrows();
    fill(
      this.#bar,
      iconButton("cross", "Close", closePhoto, { key: "Esc" }),
      h(
        "span.spacer",
        {},
        at >= 0 && `${number(at + 1)} of ${number(this.#page.total ?? this.#photos.length)}`,
      ),
      h(
        "a.round",
        {
          href: pictureUrl(this.#id, "original"),
          download: true,
          title: "Download the original",
          "aria-label": "Download the original",
        },
        icon("download"),
      ),
      iconButton("info", "Show or hide the details", this.keys.i, { key: "I" }),
    );
  }

  #showArrows() {
    const at = this.#position;
    this.#previous.hidden = at < 1;
    this.#next.hidden = at < 0 || at + 1 >= this.#photos.length;
  }

  /** For a video. If the browser cannot play it, its picture comes back. */
  #player(id, still, signal) {
    const { kind, time } = this.#photos[this.#position] ?? {};
    if (kind !== "video") return null;
    const src = pictureUrl(id, "original") + (time ? `#t=${time}` : "");
    const video = h("video", { src, poster: still.src, controls: true, preload: "none" });
    video.addEventListener("error", () => video.replaceWith(still), { signal });
    signal.addEventListener("abort", () => video.pause());
    return video;
  }

  /** The thumbnail is at hand, and stands in until the large picture has come. */
  #showPicture(id, signal) {
    const small = h("img", { src: pictureUrl(id), alt: "", onerror: () => small.remove() });
    const large = h("img", { src: pictureUrl(id, "preview"), alt: "The photo", fetchpriority: "high" });
    signal.addEventListener("abort", () => large.removeAttribute("src"));
    fill(this.#stage, small).classList.remove("is-zoomed");
    large.decode().then(
      () => {
        if (signal.aborted) return;
        fill(this.#stage, this.#player(id, large, signal) ?? large);
        const next = this.#position >= 0 && this.#photos[this.#position + 1];
        if (next) new Image().src = pictureUrl(next.id, "preview");
      },
      async () => {
        const problem = !signal.aborted && (await pictureProblem(id));
        if (problem && !signal.aborted)
          this.#stage.append(
            h("p.notice", { role: "alert" }, icon("warning"), h("span", {}, prose(problem.message))),
          );
      },
    );
  }
}
