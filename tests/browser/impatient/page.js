// What the impatient visitor needs inside the page: controls to pick from, and a watch for errors.
// Controls are found by role and test id, so that new labels and layouts need no change here.
(() => {
  const SELECTORS = {
    cart: "[class*=st-key-history] input",
    button: "button:not([aria-haspopup=listbox])",
    cancel: "[class*=st-key-cancel-] button",
    dropdown: "[role=combobox]",
    option: "[role=option]",
    slider: "[role=slider], input[type=range]",
    toggle: "[data-testid=stCheckbox] label, [data-testid=stRadio] [role=radiogroup] label",
    liveSlider: ".live-slider input",
    fold: "summary",
    text: "[data-testid=stTextInput] input",
    link: "a.lead",
    page: "[data-testid=stPageLink] a",
    picture: ".js-plotly-plot, .scene, [data-testid=stMain] [data-testid=stDataFrame]",
  };
  const AREAS = "[data-testid=stMain], [data-testid=stSidebarUserContent], [role=listbox]";
  const POPOVER = "[data-testid=stPopoverBody]";
  // These belong to Streamlit or to the browser, and change nothing in the app.
  const CHROME = [
    "[data-testid=stElementToolbar]",
    "[data-testid=stTooltipIcon] > * > button[aria-label^=Help]",
    "[data-testid=stFileUploader]",
    ".modebar",
  ].join();
  // These delete on purpose what must survive, or fetch data from the internet.
  const FORBIDDEN = /\b(Remove|Clear|Download from)\b/;
  // These make ratings of a file that holds none, which replaces the upload on purpose.
  const FORCED_READING = ".st-key-question [data-testid=stExpanderDetails]";

  const isForbidden = (element) =>
    element.closest(FORCED_READING) || (element.matches("button") && FORBIDDEN.test(element.innerText));
  const isOnOffer = (element) =>
    element.closest(`${AREAS}, ${POPOVER}`) &&
    element.checkVisibility() &&
    !element.disabled &&
    !element.closest(CHROME) &&
    !isForbidden(element);

  // A layout that shifts under the pointer must not bring a forbidden button there.
  addEventListener(
    "click",
    (event) => {
      const button = event.target.closest?.("button, label");
      if (button && isForbidden(button)) event.stopImmediatePropagation();
    },
    true,
  );

  // Return one control of a kind, scrolled into view. `draw` lies between 0 and 1.
  window.pickControl = (kind, draw) => {
    const all = [...document.querySelectorAll(SELECTORS[kind])].filter(isOnOffer);
    const inPopover = all.filter((element) => element.closest(POPOVER));
    const offered = inPopover.length ? inPopover : all;
    const element = offered[Math.floor(draw * offered.length)];
    if (!element) return null;
    element.scrollIntoView({ block: "center" });
    if (kind === "slider") element.focus();
    const { left, top, width, height } = element.getBoundingClientRect();
    const label = element.ariaLabel || element.innerText || element.textContent;
    return { left, top, width, height, label: label.slice(0, 60) };
  };

  // Return what the page shows: its headlines, and the value of each control that has a key.
  window.currentView = () => {
    const valueOf = (container) => {
      const inputs = [...container.querySelectorAll("input:not([type=file])")].map((input) =>
        input.type === "checkbox" ? input.checked : input.ariaValueText || input.value,
      );
      const marked = "[aria-checked=true], [aria-pressed=true], [role=slider], [data-tag]";
      const texts = [...container.querySelectorAll(marked)].map((each) => each.textContent);
      return [...inputs, ...texts];
    };
    const controls = {};
    for (const container of document.querySelectorAll("[data-testid=stElementContainer]")) {
      const key = container.className.match(/st-key-(\S+?)(--\d+)?(\s|$)/)?.[1];
      const value = valueOf(container);
      if (key && value.length && container.checkVisibility()) controls[key] = value;
    }
    const headings = document.querySelectorAll("[data-testid=stMain] :is(h1, h2, h3, h4)");
    const headlines = [...headings].map((heading) => heading.textContent);
    return { headlines, controls };
  };

  // An error screen may be gone again before the next action, so every change is looked at.
  const ERROR = /[Uu]nexpected error|Page not found|Web[Ss]ocket message|Bad message format|\w+Error\b/;
  const reported = new WeakSet();
  let hadApp = false;
  new MutationObserver(() => {
    const hasApp = document.querySelector("[data-testid=stApp]") !== null;
    if (hadApp && !hasApp) console.error("Error screen: the page is blank.");
    hadApp = hasApp;
    const alerts = "[data-testid=stException], [data-testid=stAlert], [role=dialog]";
    for (const alert of document.querySelectorAll(alerts)) {
      const isError = alert.matches("[data-testid=stException]") || ERROR.test(alert.textContent);
      if (isError && !reported.has(alert)) {
        reported.add(alert);
        console.error(`Error screen: ${alert.textContent}`);
      }
    }
  }).observe(document, { childList: true, subtree: true });
})();
