// Keeps late answers of the server from rewriting the browser's history.
//
// Streamlit writes the page and the query of every answer into the history, even if the visitor has
// moved on since asking. After two quick steps Back, the answer to the first would add an entry,
// and so end the way Forward. Each step therefore sends a number with its request, `read_url` in
// state.py sends it back, and until then no answer may write. Answers arrive in order, so all that
// come before the number are late.
if (!window.openAsStep) {
  const STEP_PARAMETER = "history_step";
  const REPEAT_MILLISECONDS = 1000;
  const pushState = history.pushState.bind(history);
  const replaceState = history.replaceState.bind(history);
  let stepCount = 0;
  let isWaiting = false;
  let repeatTimer;
  // Until the visitor acts again, an answer only corrects the address of the entry that they chose.
  let hasActed = true;

  // Return an address without the step's number, and with its query spelled in the standard way.
  const plain = (address) => {
    const url = new URL(address, location.href);
    url.searchParams.delete(STEP_PARAMETER);
    return url.href;
  };

  // Have Streamlit ask for the present address with the step's number, which it reads from there.
  // A request is lost while the connection is down, so it is repeated until it has been answered.
  const sendRequest = () => {
    clearTimeout(repeatTimer);
    if (!isWaiting) return;
    const address = location.href;
    const numbered = new URL(address);
    numbered.searchParams.set(STEP_PARAMETER, stepCount);
    replaceState({}, "", numbered);
    dispatchEvent(new PopStateEvent("popstate"));
    replaceState({}, "", address);
    repeatTimer = setTimeout(sendRequest, REPEAT_MILLISECONDS);
  };

  // Ask for the present address as a new step.
  const requestStep = () => {
    stepCount += 1;
    isWaiting = true;
    hasActed = false;
    sendRequest();
  };

  // Add an entry to the history, and open it just as the Back button would.
  window.openAsStep = (address) => {
    pushState({}, "", address);
    requestStep();
  };

  // Open an address in place of the present entry, so that Back never comes by that entry again.
  window.openInPlace = (address) => {
    replaceState({}, "", address);
    requestStep();
  };

  // Return a function that does what `write` does to the history, unless the answer is late.
  const guarded = (write) => (state, title, address) => {
    const url = new URL(address, location.href);
    const step = url.searchParams.get(STEP_PARAMETER);
    const isSamePage = url.pathname === location.pathname;
    if (step !== null && isSamePage) {
      if (step === String(stepCount)) isWaiting = false;
    } else if (!isWaiting && plain(url) !== plain(location.href)) {
      const writeEntry = hasActed ? write : replaceState;
      writeEntry(state, title, plain(url));
    }
  };

  // A click or a key may replace the step's request, whose number then never comes back.
  const noteAction = (event) => {
    const mayBeAStep = event.altKey || event.metaKey || event.button > 0; // Alt+Left, or a mouse's Back.
    if (mayBeAStep) return;
    isWaiting = false;
    hasActed = true;
  };

  history.pushState = guarded(pushState);
  history.replaceState = guarded(replaceState);
  // Streamlit hears of Back or Forward first. The request with the number then replaces its own.
  addEventListener("popstate", (event) => {
    if (event.isTrusted) requestStep();
  });
  for (const type of ["pointerdown", "keydown", "input", "drop"]) {
    addEventListener(type, noteAction, { capture: true });
  }
}
