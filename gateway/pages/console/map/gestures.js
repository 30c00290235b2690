// Moves the camera by mouse, touch and keyboard.

/** A press that moves less is a click. */
const CLICK_PX = 6;
const KEY_PX = 80;

/**
 * @param {HTMLElement} element
 * @param {import("./camera.js").Camera} camera
 * @param {Record<"click" | "hover", (left: number, top: number) => void>} on
 */
export function steer(element, camera, on) {
  /** @type {Map<number, [left: number, top: number]>} */
  const pressed = new Map();
  let travelled = 0;

  element.onpointerdown = (event) => {
    if (event.button !== 0) return;
    element.setPointerCapture(event.pointerId);
    travelled = pressed.size ? Infinity : 0;
    pressed.set(event.pointerId, [event.offsetX, event.offsetY]);
  };
  element.onpointermove = ({ pointerId, offsetX: left, offsetY: top }) => {
    const from = pressed.get(pointerId);
    if (!from) return on.hover(left, top);
    const other = [...pressed.values()].find((it) => it !== from);
    pressed.set(pointerId, [left, top]);
    travelled += Math.hypot(left - from[0], top - from[1]);
    if (travelled < CLICK_PX) return;
    camera.pan((left - from[0]) / pressed.size, (top - from[1]) / pressed.size);
    if (!other) return;
    const [before, after] = [from, [left, top]].map(([x, y]) =>
      Math.max(1, Math.hypot(x - other[0], y - other[1])),
    );
    camera.zoom(after / before, (left + other[0]) / 2, (top + other[1]) / 2);
  };
  element.onpointerup = (event) => {
    if (pressed.delete(event.pointerId) && travelled < CLICK_PX)
      on.click(event.offsetX, event.offsetY);
  };
  element.onpointercancel = (event) => pressed.delete(event.pointerId);
  element.onwheel = (event) => {
    event.preventDefault();
    // A pinch on a touchpad comes as small turns of the wheel with Ctrl.
    const turn = event.deltaY * (event.deltaMode ? 30 : event.ctrlKey ? 5 : 1);
    camera.zoom(2 ** (-turn / 300), event.offsetX, event.offsetY);
  };

  /** @type {Record<string, (() => void) | undefined>} */
  const keys = {
    ArrowLeft: () => camera.pan(KEY_PX, 0),
    ArrowRight: () => camera.pan(-KEY_PX, 0),
    ArrowUp: () => camera.pan(0, KEY_PX),
    ArrowDown: () => camera.pan(0, -KEY_PX),
    "+": () => camera.zoom(1.5),
    "=": () => camera.zoom(1.5),
    "-": () => camera.zoom(1 / 1.5),
    Enter: () => on.click(camera.width / 2, camera.height / 2),
  };
  element.onkeydown = (event) => {
    const action = keys[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  };
}
