// The keyboard, while the player is not typing or in a dialog.

/** @param {(code: string) => unknown} press Returns something true if it has used the key. */
export function onKey(press) {
  addEventListener("keydown", (event) => {
    const { target, code, ctrlKey, metaKey, altKey } = event;
    if (ctrlKey || metaKey || altKey || !(target instanceof Element)) return;
    if (target.closest("input:not([type=range]), dialog, #door")) return;
    // A control that has the focus keeps its own keys.
    if (target !== document.body && /^(Arrow|Enter)/.test(code)) return;
    if (press(code)) event.preventDefault();
  });
}

// After a click, the keys go back to the game. One made with the keyboard has no `detail`.
addEventListener("click", ({ detail, target }) => {
  const control = target instanceof Element && target.closest("#hud :is(button, summary, a)");
  if (detail && control instanceof HTMLElement) control.blur();
});
