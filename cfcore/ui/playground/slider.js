// Playground's slider, with a small curve of recall for the head and for the tail along it.

const MAIN_BUTTON = 0;
const SPARK_HEIGHT = 24;
const SEGMENTS = ["head", "tail"];

// Return a new HTML element. Its children may be users' text, which stays text.
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

class LiveSlider {
  // `onMove` gets the value where the thumb is taken and each that it passes. `onRelease` gets the
  // one where it is let go, perhaps more than once.
  constructor(onMove, onRelease) {
    this.spark = element("div", "spark");
    this.input = element("input", "");
    this.input.type = "range";
    this.ticks = element("div", "ticks");
    const key = element("div", "key", element("span", "head", "head"), element("span", "tail", "tail"));
    key.title = "Recall at each step, in the short head and in the long tail. Each has its own scale.";
    this.key = key;
    this.element = element("div", "live-slider", key, this.spark, this.input, this.ticks);
    const chosenValue = () => this.steps[this.input.valueAsNumber].value;
    this.input.oninput = () => onMove(chosenValue());
    this.input.onpointerdown = (event) => {
      if (event.button === MAIN_BUTTON) onMove(chosenValue());
    };
    // A drag that ends where it began brings no "change".
    for (const type of ["change", "pointerup", "pointercancel", "blur"]) {
      this.input.addEventListener(type, () => onRelease(chosenValue()));
    }
  }

  // Put the thumb on `value`. `views` has the view of each step that is ready, by its value.
  draw({ label, help, steps }, value, views) {
    this.steps = steps;
    const index = steps.findIndex((step) => step.value === value);
    this.input.max = steps.length - 1;
    this.input.value = index;
    this.input.ariaLabel = label;
    this.input.ariaValueText = steps[index].caption;
    this.input.title = help;
    const ticks = steps.map((step, place) => {
      const tick = element("span", "", step.caption);
      tick.style.left = `${this.percentAt(place)}%`;
      tick.classList.toggle("chosen", place === index);
      tick.classList.toggle("ready", Boolean(views.get(step.value)?.isWhole));
      return tick;
    });
    this.ticks.replaceChildren(...ticks);
    this.drawSpark(steps.map((step) => views.get(step.value)?.recall));
  }

  // Return how far along the track the step at this place lies, in percent.
  percentAt(place) {
    return (100 * place) / Math.max(this.steps.length - 1, 1);
  }

  // Draw each segment's recall over the steps that have one, scaled to its own highest.
  drawSpark(recalls) {
    this.key.style.visibility = recalls.some(Boolean) ? "" : "hidden";
    const lines = SEGMENTS.map((segment) => {
      const values = recalls.map((recall) => recall?.[segment] ?? null);
      const highest = Math.max(...values) || 1;
      const moves = values.map((value, place) => {
        if (value === null) return "";
        const point = `${this.percentAt(place)} ${SPARK_HEIGHT * (1 - value / highest)}`;
        const isJoined = place > 0 && values[place - 1] !== null;
        return isJoined ? `L${point}` : `M${point}h0`;
      });
      return `<path class="${segment}" d="${moves.join("")}"/>`;
    });
    const frame = `viewBox="0 0 100 ${SPARK_HEIGHT}" preserveAspectRatio="none"`;
    this.spark.innerHTML = `<svg ${frame} aria-hidden="true">${lines.join("")}</svg>`;
  }
}
