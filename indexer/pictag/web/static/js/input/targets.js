// The page changes under the owner's hands whenever the index does. Their focus and clicks must stay with what they meant.

const DOUBLE_TAP = { milliseconds: 400, pixels: 24 };

// An element that is moved or replaced drops the focus. It goes back to that element, or to the one with its `data-key`,
// or else to the nearest container, on which no key judges anything.
let focused = [];
addEventListener("focusin", (event) => (focused = event.composedPath().filter((own) => own.matches)));
addEventListener("pointerdown", () => (focused = []), true);
new MutationObserver(() => {
  if (!focused.length || document.activeElement !== document.body) return;
  const [last, ...around] = focused;
  const twin = last.dataset.key && document.querySelector(`[data-key="${CSS.escape(last.dataset.key)}"]`);
  for (const own of [last, twin, ...around.filter((own) => own.hasAttribute("tabindex"))]) {
    if (own && own.isConnected) own.focus({ preventScroll: true });
    if (document.activeElement === own) return;
  }
}).observe(document.body, { childList: true, subtree: true });

// The first click of a double one may put something else under the pointer. Only `data-repeats` takes the second.
let lastTap = {};
addEventListener(
  "click",
  (event) => {
    const { timeStamp, clientX, clientY } = event;
    // Safari does not count taps.
    const isSecondTap =
      event.pointerType === "touch" &&
      timeStamp - lastTap.timeStamp < DOUBLE_TAP.milliseconds &&
      Math.hypot(clientX - lastTap.clientX, clientY - lastTap.clientY) < DOUBLE_TAP.pixels;
    lastTap = { timeStamp, clientX, clientY };
    if ((event.detail > 1 || isSecondTap) && !event.target.closest("[data-repeats], input, label, video")) {
      event.preventDefault();
      event.stopPropagation();
    }
  },
  true,
);
