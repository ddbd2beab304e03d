// A photo's keywords, tags and rejections, each with its buttons.

import { correct, pending, sameWord } from "./corrections.js";
import { wordForm } from "./dialogs.js";
import { h, meter, refill, section } from "./dom.js";
import { percent, quoted } from "./format.js";
import { iconButton } from "./icons.js";
import { reason } from "./reason.js";
import { searchUrl } from "./route.js";

const ORIGINS = {
  user: "Added by you",
  file: "From the file",
  sidecar: "From its sidecar",
  labels: "From a labels file",
};

export class PhotoWords {
  #keywords = h("div.chips");
  #tags = h("div");
  #rejections = h("div");
  #form = wordForm("Add a word", "Add a word…", (word) => this.#judge(word, "confirm"));
  #photo = null;
  #reasons = new Map();
  element = h(
    "div",
    {},
    section("Your keywords", this.#keywords, this.#form),
    section("Tags by pictag", this.#tags),
    this.#rejections,
  );

  keys = {
    ArrowDown: () => this.#move(1),
    ArrowUp: () => this.#move(-1),
    y: () => this.#judgeChosen("confirm"),
    n: () => this.#judgeChosen("reject"),
    a: () => this.#form.elements[0].focus(),
  };

  constructor(id, signal) {
    Object.assign(this, { id, signal });
    this.#form.addEventListener("keydown", (event) => {
      if (event.key !== "Escape" || event.defaultPrevented) return;
      this.#form.closest(".viewer").focus();
    });
  }

  show(photo) {
    this.#photo = photo;
    this.draw();
  }

  draw() {
    if (!this.#photo) return;
    // Taken into the photo for good, so that nothing flickers between the save and the next `show`.
    for (const correction of pending(this.id)) this.#photo = corrected(this.#photo, correction);
    const { keywords, tags, rejections } = this.#photo;
    const guesses = tags.filter(({ word }) => !keywords.some((own) => sameWord(own.word, word)));
    const at = this.#rows.indexOf(document.activeElement);
    refill(
      this.#keywords,
      keywords.map((keyword) => this.#keyword(keyword)),
    );
    refill(
      this.#tags,
      guesses.length
        ? guesses.map((tag) => this.#tag(tag))
        : h("p.quiet", {}, "No other word is likely enough."),
    );
    refill(
      this.#rejections,
      rejections.length > 0 &&
        section(
          "Rejected",
          h(
            "div.chips",
            {},
            rejections.map((word) => this.#rejection(word)),
          ),
        ),
    );
    // The word that had the focus has been judged, and the next takes its place.
    if (document.activeElement === document.body) {
      const next = at >= 0 && (this.#rows[at] ?? this.#rows.at(-1));
      (next || this.element.closest(".viewer"))?.focus({ preventScroll: true });
    }
  }

  get #rows() {
    return [...this.#tags.querySelectorAll("button.why")];
  }

  #move(step) {
    const rows = this.#rows;
    const at = rows.indexOf(document.activeElement);
    rows.at(at < 0 ? Math.min(step, 0) : (at + step) % rows.length)?.focus();
  }

  /** With no tag chosen, the key only chooses the first: nothing is judged unseen. */
  #judgeChosen(verdict) {
    const word = document.activeElement.closest("[data-word]")?.dataset.word;
    if (word) this.#judge(word, verdict);
    else this.#move(1);
  }

  #judge(word, verdict) {
    correct([this.id], word, verdict);
  }

  #keyword({ word, origins }) {
    // A keyword of the file's is never deleted. Rejecting it hides it.
    const [label, verdict] = origins.every((own) => own === "user")
      ? ["Remove", "forget"]
      : ["Reject", "reject"];
    return h(
      "span.chip.keyword",
      { title: origins.map((own) => ORIGINS[own] ?? own).join("; "), "data-word": word },
      h("a", { href: searchUrl(word), "data-key": word }, word),
      iconButton("cross", `${label} ${quoted(word)}`, () => this.#judge(word, verdict)),
    );
  }

  #rejection(word) {
    return h(
      "span.chip.rejection",
      { "data-word": word },
      h("s", {}, word),
      iconButton("undo", `Allow ${quoted(word)} again`, () => this.#judge(word, "forget"), {
        "data-key": word,
      }),
    );
  }

  #tag({ word, score }) {
    const toggle = () => {
      if (!this.#reasons.delete(word)) this.#reasons.set(word, reason(this.id, word, this.signal));
      this.draw();
    };
    const why = {
      type: "button",
      title: "Why this tag?",
      "aria-expanded": String(this.#reasons.has(word)),
      "data-key": word,
      onclick: toggle,
    };
    return h(
      "div.tag",
      { "data-word": word },
      h(
        "div",
        {},
        h("button.why", why, h("span", {}, word), meter(score), h("span.count", {}, percent(score))),
        iconButton("check", `Confirm ${quoted(word)}`, () => this.#judge(word, "confirm"), { key: "Y" }),
        iconButton("cross", `Reject ${quoted(word)}`, () => this.#judge(word, "reject"), { key: "N" }),
      ),
      this.#reasons.get(word),
    );
  }
}

/** The photo as the server will have it, near enough. */
function corrected(photo, { word, verdict }) {
  const isOther = (own) => !sameWord(own.word ?? own, word);
  const [keywords, tags, rejections] = [photo.keywords, photo.tags, photo.rejections].map((own) =>
    own.filter(isOther),
  );
  if (verdict === "confirm") keywords.push({ word, origins: ["user"] });
  if (verdict === "reject") rejections.push(word);
  return { ...photo, keywords, tags, rejections };
}
