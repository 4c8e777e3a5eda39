// Opens each step of the lecture at its top, and lets a presenter's keys move between the steps.

// The class of the button that each key presses. A presenter's remote control sends the page keys.
const BUTTONS = {
  ArrowRight: "st-key-next-step",
  ArrowDown: "st-key-next-step",
  PageDown: "st-key-next-step",
  ArrowLeft: "st-key-previous-step",
  ArrowUp: "st-key-previous-step",
  PageUp: "st-key-previous-step",
};
// The controls that need those keys themselves. A closed drop-down keeps the focus, but needs none.
const USES_KEYS = `textarea, [role=slider], [role=listbox],
  input:not([type=checkbox], [type=radio], [aria-expanded=false])`;

// Press the button that belongs to a key, unless the key is meant for a control or the browser.
function followKey(event) {
  const hasModifier = event.altKey || event.ctrlKey || event.metaKey || event.shiftKey;
  if (!BUTTONS[event.key] || hasModifier || event.target.closest(USES_KEYS)) return;
  event.preventDefault();
  event.stopPropagation();
  document.querySelector(`.${BUTTONS[event.key]} button`)?.click();
}

export default ({ data: { step, isPresenting } }) => {
  // Streamlit may run this script anew at each change, so what it remembers is kept on the window.
  window.lecture ??= {};
  const { lecture } = window;
  if (lecture.step !== step) document.querySelector("[data-testid=stMain]").scrollTo(0, 0);
  lecture.step = step;

  lecture.listening?.abort();
  const listening = new AbortController();
  lecture.listening = listening;
  if (isPresenting) addEventListener("keydown", followKey, { capture: true, signal: listening.signal });
  return () => listening.abort();
};
