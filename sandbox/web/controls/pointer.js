// The mouse and fingers on the view: a drag turns the camera, a pinch or the wheel zooms, and a
// click or tap presses.

import { byId } from "../hud/dom.js";

/** @typedef {{x: number, y: number, isSecondary: boolean, isShifted: boolean}} Press */

/** A pointer that moves further than this while it is down is dragging. */
const SLOP_PX = 8;
const RADIANS_PER_PX = 0.006;

/** @param {PointerEvent} event @returns {Press} */
const pressOf = ({ clientX: x, clientY: y, button, shiftKey }) => ({
  x,
  y,
  isSecondary: button === 2,
  isShifted: shiftKey,
});

export class Pointer {
  /**
   * What a click would press, while a mouse is over the view.
   * @type {Press | undefined}
   */
  hover;

  /** @param {import("../view/camera.js").Camera} camera @param {(press: Press) => void} press */
  constructor(camera, press) {
    const view = byId("view");
    /** @type {Map<number, {start: Press, last: Press}>} */
    const down = new Map();
    let isDragging = false;
    /** @param {Press} a @param {Press} b */
    const apart = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);

    view.onpointerdown = (event) => {
      view.setPointerCapture(event.pointerId);
      down.set(event.pointerId, { start: pressOf(event), last: pressOf(event) });
      isDragging = down.size > 1;
    };
    view.onpointermove = (event) => {
      const [now, held] = [pressOf(event), down.get(event.pointerId)];
      if (held) isDragging ||= apart(held.start, now) > SLOP_PX;
      this.hover = event.pointerType === "mouse" && !(held && isDragging) ? now : undefined;
      if (!held || !isDragging) return;
      const [{ last }, other] = [held, [...down.values()].find((it) => it !== held)?.last];
      if (other) camera.zoom((apart(last, other) + 1) / (apart(now, other) + 1));
      else camera.turn((last.x - now.x) * RADIANS_PER_PX, (now.y - last.y) * RADIANS_PER_PX);
      held.last = now;
    };
    view.onpointerup = (event) =>
      down.delete(event.pointerId) && !isDragging && press(pressOf(event));
    view.onpointercancel = (event) => down.delete(event.pointerId);
    view.onpointerleave = () => (this.hover = undefined);
    view.oncontextmenu = (event) => event.preventDefault();
    view.onwheel = (event) => {
      event.preventDefault();
      camera.zoom(Math.exp(Math.max(-0.2, Math.min(event.deltaY / 500, 0.2))));
    };
  }
}
