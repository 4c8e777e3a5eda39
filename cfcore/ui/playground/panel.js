// Draws Playground's live parts for whichever step the slider is on, without asking the server.
//
// page.py sends this state:
//   slider    {setting, label, help, steps: [{value, caption}]}, or null for a model without one
//   value     the step that is chosen
//   view      what is known of that step so far, as views.py makes it, or null
//   address   where to ask for the other steps. It changes whenever they would
//   curves    which of a view's figures to draw: "recall" or "precision"
//   kind      whether the neighbors are of an "item" or a "user"
//   subjects  for each part, a text that stays the same while two of its views can be compared

// After a release, the server's `value` is ignored for at most this long, since it lags behind.
const ANSWER_MILLISECONDS = 4000;
// The length of an axis, as a multiple of the highest value on it.
const HEADROOM = { x: 1.01, y: 1.08 };
const INTRODUCTION =
  "A recommender should find what people like, and not only among the few popular items. The first test is running.";

class LivePanel {
  constructor() {
    this.slider = new LiveSlider(
      (value) => this.move(value),
      (value) => this.release(value),
    );
    // The views and the problems of the steps, by value.
    this.views = new Map();
    this.problems = new Map();
    // The chosen step and the one chosen before it, each as {view, subjects}.
    this.chosen = null;
    this.earlier = null;
  }

  // Take the server's new state. `sliderSlot` is the element for the slider, and `report` tells
  // the server of a release.
  update(state, sliderSlot, report) {
    const isNewOffer = state.address !== this.state?.address || !state.address;
    Object.assign(this, { state, sliderSlot, report });
    if (isNewOffer) {
      this.views = new Map();
      this.problems = new Map();
      this.endRelease();
      this.isDragging = false;
    }
    if (state.view && !this.views.get(state.value)?.isWhole) this.views.set(state.value, state.view);
    if (state.value === this.released) this.endRelease();
    this.followServer();
  }

  // Put the thumb where the server has it, unless the visitor is holding it, or has released it
  // at a value that the server has yet to confirm.
  followServer() {
    const isOnOffer = this.state.slider?.steps.some((step) => step.value === this.value);
    if (!isOnOffer || !(this.isDragging || this.released)) {
      this.isDragging = false;
      this.choose(this.state.value);
    }
    this.draw();
    this.fetchSteps();
  }

  // Make the step with this value the chosen one. The one before it becomes the earlier one.
  choose(value) {
    this.value = value;
    const view = this.views.get(value);
    if (this.chosen && this.chosen.view.spec !== view?.spec) {
      this.earlier = this.chosen;
      this.chosen = null;
    }
    if (view?.isWhole) this.chosen = { view, subjects: this.state.subjects };
  }

  // Show the step that the thumb has been moved to.
  move(value) {
    this.isDragging = true;
    this.value = value;
    this.draw();
  }

  // End a drag, and tell the server unless that has the value already.
  release(value) {
    if (!this.isDragging) return;
    this.isDragging = false;
    if (value === (this.released ?? this.state.value)) return this.draw();
    this.endRelease();
    this.released = value;
    this.releaseTimer = setTimeout(() => {
      this.endRelease();
      this.followServer();
    }, ANSWER_MILLISECONDS);
    this.choose(value);
    this.draw();
    this.report({ setting: this.state.slider.setting, value });
  }

  // Stop waiting for the server to confirm the released value.
  endRelease() {
    clearTimeout(this.releaseTimer);
    this.released = null;
  }

  // Ask for the missing steps one by one, always for the one that is nearest to the thumb.
  async fetchSteps() {
    const { address, view } = this.state;
    if (!view?.isWhole || !address || this.fetchingFrom === address) return;
    this.fetchingFrom = address;
    const isWanted = () => this.state.address === address && this.sliderSlot.isConnected;
    for (let value = this.nearestMissing(); value !== undefined; value = this.nearestMissing()) {
      const answer = await prepared(address, value, isWanted);
      if (!answer || !isWanted()) break;
      if (answer.result) this.views.set(value, answer.result);
      else this.problems.set(value, answer.problem);
      this.draw();
    }
    if (this.fetchingFrom === address) this.fetchingFrom = null;
  }

  // Return the value of the step that is nearest to the thumb and not ready, if there is one.
  nearestMissing() {
    const values = this.state.slider.steps.map((step) => step.value);
    const distance = (value) => Math.abs(values.indexOf(value) - values.indexOf(this.value));
    const missing = values.filter((value) => !this.views.get(value)?.isWhole && !this.problems.has(value));
    return missing.sort((one, other) => distance(one) - distance(other))[0];
  }

  // Return the view to set a part of `view` against: that of the step where a drag began, or else
  // of the last other step to be chosen.
  comparedWith(view, part) {
    const isOther = (step) => step && step.view.spec !== view?.spec;
    const other = this.isDragging ? this.chosen : [this.chosen, this.earlier].find(isOther);
    return other?.subjects[part] === this.state.subjects[part] ? other.view : null;
  }

  draw() {
    if (!this.sliderSlot?.isConnected) return;
    const view = this.views.get(this.value);
    const slots = window.liveSlots ?? {};
    this.drawSlider();
    fill(slots.finding, [element("h1", "", view?.finding || this.whyNotReady())]);
    if (slots.curves?.isConnected) this.drawCurves(slots.curves, view);
    for (const [part, kind] of [["neighbors", this.state.kind], ["list", "item"]]) {
      const rows = rowsOf(view, part, this.comparedWith(view, part), kind);
      fill(slots[part], rows);
    }
  }

  drawSlider() {
    if (!this.state.slider) {
      this.sliderSlot.replaceChildren("This model has no setting to slide. Choose another in the sidebar.");
      return;
    }
    const isInPlace = this.slider.element.parentElement === this.sliderSlot;
    if (!isInPlace) this.sliderSlot.replaceChildren(this.slider.element);
    this.slider.draw(this.state.slider, this.value, this.views);
  }

  // Return what stands in place of the finding while the thumb's step has none.
  whyNotReady() {
    const { slider, view } = this.state;
    if (!view || !slider) return INTRODUCTION;
    const { caption } = slider.steps.find((step) => step.value === this.value);
    const problem = this.problems.get(this.value);
    const remedy = this.isDragging ? "Release the slider to work it out." : "";
    return `${slider.label} = ${caption} is not ready yet. ${problem ?? ""} ${remedy}`;
  }

  // Draw the references, the thumb's step if it is ready, and the step that it is compared with.
  drawCurves(slot, view) {
    const standIn = view ?? this.state.view;
    if (!standIn?.figures) {
      slot.replaceChildren(standIn?.untested ?? "");
      return;
    }
    const { curves } = this.state;
    const tracesOf = (view) => tracesIn(view, curves);
    const figure = JSON.parse(standIn.figures[curves]);
    let current = tracesOf(view).filter(inGroup("current"));
    // During a drag the legend and the axes stay as they are, so that only one line need move.
    if (this.isDragging) current = current.map((trace) => ({ ...trace, name: "At the slider" }));
    figure.hasFixedAxes = this.isDragging;
    const references = figure.data.filter((trace) => trace.legendgroup.startsWith("model"));
    const isDrawnAlready = (trace) => references.some((other) => String(other.y) === String(trace.y));
    const earlier = tracesOf(this.comparedWith(view, "figure")).filter(inGroup("previous"));
    const before = earlier.every(isDrawnAlready) ? [] : earlier;
    figure.data = [...references, ...before, ...current];
    // The axes hold every step, so that a curve moves and its axis does not.
    const tracesOfAllSteps = [...this.views.values()].flatMap(tracesOf);
    holdAxes(figure, [...figure.data, ...tracesOfAllSteps]);
    if (!slot.querySelector(".plot")) slot.replaceChildren(element("div", "plot"));
    const { plotlyAddress } = this.state;
    const json = JSON.stringify(figure);
    drawInto(slot.firstChild, { name: "playground", json, height: figure.layout.height, plotlyAddress });
  }
}

// Put elements into a slot, unless it shows the same already: replacing a link would swallow its click.
function fill(slot, elements) {
  const html = elements.map((made) => made.outerHTML).join("");
  if (slot && slot.innerHTML !== html) slot.replaceChildren(...elements);
}

const inGroup = (group) => (trace) => trace.legendgroup === group;

// Return the traces of a view's figure of these `curves`, which are parsed only once.
function tracesIn(view, curves) {
  if (!view?.figures) return [];
  view.traces ??= {};
  view.traces[curves] ??= JSON.parse(view.figures[curves]).data;
  return view.traces[curves];
}

// Let each axis of a figure run from zero to just beyond the furthest of these traces on it.
function holdAxes(figure, traces) {
  for (const direction of ["x", "y"]) {
    const byAxis = Object.groupBy(traces, (trace) => trace[`${direction}axis`]);
    for (const [axis, onAxis] of Object.entries(byAxis)) {
      const highest = Math.max(...onAxis.flatMap((trace) => trace[direction]));
      const layoutKey = axis.replace(direction, `${direction}axis`); // "y2" is laid out by "yaxis2".
      for (const layout of [figure.layout, figure.narrow]) {
        layout[layoutKey].range = [0, HEADROOM[direction] * (highest || 1)];
      }
    }
  }
}

// Return the elements of a view's "neighbors" or "list", marked by how they moved since `before`.
function rowsOf(view, part, before, kind) {
  if (!view?.[part]) return [element("p", "note", "Not ready yet.")];
  const earlierIds = before?.[part].rows.map((row) => row.id);
  const rows = view[part].rows.map((row, place) => {
    const choices = new URLSearchParams(location.search);
    choices.set("model", view.spec);
    choices.set("kind", kind);
    choices.set(kind, row.id);
    if (kind === "user") choices.delete("for");
    const link = element("a", "lead", row.title);
    link.href = `${part === "list" ? "predict" : "neighbors"}?${choices}`;
    link.title = row.title;
    const detail = element("bdi", "detail", row.detail);
    detail.title = row.detail;
    const mark = markOf(earlierIds?.indexOf(row.id), place);
    return element("li", "", mark, element("bdi", "title", link), element("span", "figure", row.figure), detail);
  });
  return [element("ol", part, ...rows), element("p", "note", view[part].note)];
}

// Return the mark of a row that was at `earlierPlace`, which is -1 if it is new, and is now at `place`.
function markOf(earlierPlace, place) {
  if (earlierPlace === undefined || earlierPlace === place) return element("span", "mark");
  if (earlierPlace < 0) return element("span", "mark up", "new");
  const rise = earlierPlace - place;
  return rise > 0 ? element("span", "mark up", `▲${rise}`) : element("span", "mark down", `▼${-rise}`);
}

export default function ({ parentElement, data, setTriggerValue }) {
  // The panel outlives its place on the page, so that the earlier step is still known after a tweak.
  window.livePanel ??= new LivePanel();
  const report = (released) => setTriggerValue("released", released);
  window.livePanel.update(data, parentElement.querySelector(".live"), report);
}
