// Dragging, pinching and the wheel, for a photo and for the map.

import { useLayoutEffect, useRef, useState } from "../../vendor/preact.js";

// A pointer that has moved less has clicked.
const SLACK_PIXELS = 6;
const SWIPE_PIXELS = 60;

/** The element's `{width, height}`, which are 0 until it has been laid out. */
export function useSize(ref) {
  const [size, setSize] = useState({ width: 0, height: 0 });
  useLayoutEffect(() => {
    const measure = (element) =>
      setSize((last) => {
        const { clientWidth: width, clientHeight: height } = element;
        return width === last.width && height === last.height ? last : { width, height };
      });
    const observer = new ResizeObserver(([{ target }]) => measure(target));
    observer.observe(ref.current);
    measure(ref.current);
    return () => observer.disconnect();
  }, []);
  return size;
}

/** Where an event took place, from the element's centre. */
export function fromCentre(element, { clientX, clientY }) {
  const { left, top, width, height } = element.getBoundingClientRect();
  return [clientX - left - width / 2, clientY - top - height / 2];
}

/** Handlers for an element: `pan(dx, dy)`, `zoom(factor, x, y)` about a point from its centre, and `swipe(±1)`. */
export function useGestures({ pan, zoom, swipe }) {
  const { current: drag } = useRef({ pointers: new Map() });
  const { pointers } = drag;
  const spread = () => {
    const [one, other = one] = pointers.values();
    const centre = { clientX: (one.clientX + other.clientX) / 2, clientY: (one.clientY + other.clientY) / 2 };
    return { ...centre, size: Math.hypot(one.clientX - other.clientX, one.clientY - other.clientY) };
  };
  const travel = (event) => [event.clientX - drag.start.clientX, event.clientY - drag.start.clientY];

  return {
    onPointerDown(event) {
      if (event.button) return;
      if (event.isPrimary) pointers.clear();
      pointers.set(event.pointerId, event);
      if (pointers.size === 1) Object.assign(drag, { start: event, hasMoved: false, isPinch: false });
      else drag.isPinch = drag.hasMoved = true;
    },
    onPointerMove(event) {
      if (!event.buttons) pointers.delete(event.pointerId);
      if (!pointers.has(event.pointerId)) return;
      if (!(drag.hasMoved ||= Math.hypot(...travel(event)) > SLACK_PIXELS)) return;
      event.currentTarget.setPointerCapture(event.pointerId);
      const before = spread();
      pointers.set(event.pointerId, event);
      const after = spread();
      pan(after.clientX - before.clientX, after.clientY - before.clientY);
      if (before.size && after.size) zoom(after.size / before.size, ...fromCentre(event.currentTarget, after));
    },
    onPointerUp(event) {
      if (!pointers.delete(event.pointerId) || drag.isPinch || event.pointerType === "mouse") return;
      const [across, down] = travel(event);
      if (Math.abs(across) > Math.max(SWIPE_PIXELS, Math.abs(down))) swipe?.(-Math.sign(across));
    },
    onPointerCancel: (event) => pointers.delete(event.pointerId),
    onClickCapture(event) {
      if (!drag.hasMoved || !event.detail) return;
      event.preventDefault();
      event.stopPropagation();
    },
    onWheel(event) {
      event.preventDefault();
      // A touchpad's pinch comes as a wheel with Ctrl, in far smaller steps.
      const pixels = event.deltaY * (event.deltaMode ? 30 : event.ctrlKey ? 5 : 1);
      zoom(2 ** (-Math.min(Math.max(pixels, -200), 200) / 240), ...fromCentre(event.currentTarget, event));
    },
  };
}
