// Draws a figure of figures.py with Plotly, for the dashboard and for the report.

// In a frame of fewer pixels than this, a figure's `narrow` layout applies.
const NARROW_WIDTH = 560;
const GRID_COLOUR = "rgba(128, 128, 128, 0.22)";
const ZERO_LINE_COLOUR = "rgba(128, 128, 128, 0.45)";
// A PNG has this many pixels for each one on the screen, so that it stays sharp on a slide.
const PNG_SCALE = 2;
// A figure's sizes suit text of this many pixels. They grow with the page's text, as for a talk.
const USUAL_FONT_SIZE = 16;
// With these options, Plotly's `animate` moves lines at once, and leaves the axes and the legend alone.
const AT_ONCE = { mode: "immediate", transition: { duration: 0 }, frame: { duration: 0, redraw: false } };

// One chart, which keeps its zoom and its hidden lines while it is given new figures.
// It takes its width, its font and its colours from the element that it is attached to.
class Chart {
  // `name` is the name of a downloaded file, without its extension.
  constructor(Plotly, name) {
    this.Plotly = Plotly;
    this.name = name;
    this.element = document.createElement("div");
    this.hiddenLines = new Set();
    // Plotly keeps the zoom for as long as this number and the figure's `uirevision` stay the same.
    this.zoomRevision = 0;
    this.resizes = new ResizeObserver(() => this.draw());
  }

  // Move the chart into `frame`, and follow that element's width and theme.
  attachTo(frame) {
    if (this.element.parentElement === frame) return;
    this.frame = frame;
    frame.replaceChildren(this.element);
    this.resizes.disconnect();
    this.resizes.observe(frame);
    // A change of theme changes the frame's colour, and its style sheet makes that an event.
    frame.ontransitionend = () => this.draw();
  }

  // Draw a figure, given as JSON. Unless it has a `uirevision`, a new figure starts unzoomed.
  // It may say that it `hasFixedAxes`, whose ranges do not depend on its points.
  show(json) {
    if (json !== this.json && !this.hasOwnRevision) this.zoomRevision += 1;
    this.json = json;
    return this.draw();
  }

  // Undo all zooming and panning.
  resetZoom() {
    this.zoomRevision += 1;
    return this.draw();
  }

  // Bring the picture up to date, unless nothing that it depends on has changed.
  async draw() {
    const width = this.frame.clientWidth;
    if (!width || !this.json) return;
    const { color, backgroundColor, fontFamily } = getComputedStyle(this.frame);
    const scale = parseFloat(getComputedStyle(document.documentElement).fontSize) / USUAL_FONT_SIZE;
    const inputs = [this.json, this.zoomRevision, width, scale, color, backgroundColor].join();
    if (inputs === this.drawnInputs) return;
    const isFirstDrawing = !this.drawnInputs;
    this.drawnInputs = inputs;

    // Plotly writes into what it is given, so each drawing parses the figure anew.
    const figure = JSON.parse(this.json);
    const layout = { ...figure.layout, ...(width < NARROW_WIDTH ? figure.narrow : {}) };
    if (scale !== 1) enlarge(layout, figure.data, scale);
    this.hasOwnRevision = Boolean(layout.uirevision);
    layout.uirevision = `${layout.uirevision} ${this.zoomRevision}`;
    // Plotly would remember hidden traces by their position, which shifts as models come and go.
    layout.legend = { ...layout.legend, uirevision: false };
    layout.template = themeTemplate(color, backgroundColor, fontFamily);
    layout.width = width;
    if (layout.showlegend) this.keepLinesHidden(figure.data);
    this.element.role = "figure";
    this.element.ariaLabel = figure.description ?? layout.title.text;

    const outline = outlineOf(figure.data, layout);
    const haveOnlyLinesMoved = figure.hasFixedAxes && outline === this.drawnOutline;
    this.drawnOutline = outline;
    if (haveOnlyLinesMoved) return this.moveLines(figure.data);

    await this.moving; // A move waits for the next frame, and would then spoil the new figure.
    this.config ??= this.makeConfig();
    await this.Plotly.react(this.element, figure.data, layout, this.config);
    if (isFirstDrawing) {
      this.element.on("plotly_doubleclick", () => this.resetZoom());
      this.element.on("plotly_afterplot", () => this.restoreLinks());
    }
    this.restoreLinks();
  }

  // Give the traces on show the points of these new ones, which takes half as long as a redraw.
  moveLines(newTraces) {
    const data = newTraces.map(({ x, y }) => ({ x, y }));
    // Plotly rejects a move that a later one has overtaken.
    this.moving = this.Plotly.animate(this.element, { data }, AT_ONCE).catch(() => {});
    return this.moving;
  }

  // Hide those of the new traces whose entry in the legend was switched off.
  keepLinesHidden(newTraces) {
    const entryOf = (trace) => trace.legendgroup ?? trace.name;
    for (const trace of this.element.data ?? []) {
      if (trace.visible === "legendonly") this.hiddenLines.add(entryOf(trace));
      else this.hiddenLines.delete(entryOf(trace));
    }
    for (const trace of newTraces) {
      if (this.hiddenLines.has(entryOf(trace))) trace.visible = "legendonly";
    }
  }

  // Make each link in a label one of the app's own. Plotly encodes its address a second time, and
  // opens it in a new tab.
  restoreLinks() {
    for (const link of this.element.querySelectorAll("text a")) {
      const [, address] = link.closest("text").dataset.unformatted.match(/href="([^"]*)"/);
      link.setAttribute("href", address.replaceAll("&amp;", "&"));
      link.removeAttribute("target");
      link.removeAttribute("xlink:show");
      link.classList.add("lead");
    }
  }

  // Return Plotly's settings. The buttons are listed in full, which leaves out the one that would
  // send the figure to Plotly's cloud.
  makeConfig() {
    const { camera, disk, home } = this.Plotly.Icons;
    const button = (title, icon, click) => ({ name: title, title, icon, click });
    const downloads = [
      button("Download as PNG", camera, () => this.download("png", PNG_SCALE)),
      button("Download as SVG", disk, () => this.download("svg", 1)),
    ];
    const zooming = ["zoom2d", "pan2d", button("Reset the zoom", home, () => this.resetZoom())];
    return { modeBarButtons: [downloads, zooming], displaylogo: false, doubleClick: false };
  }

  // Save the chart as it is on show, but without its links, which work only within the app.
  download(format, scale) {
    const { data, layout } = this.element;
    const withoutLinks = JSON.parse(JSON.stringify(layout).replace(/<a [^>]*>|<\/a>/g, ""));
    const options = { format, scale, filename: this.name, width: layout.width, height: layout.height };
    return this.Plotly.downloadImage({ data, layout: withoutLinks }, options);
  }
}

// Return a text that is the same for two figures if they differ in nothing but their points.
function outlineOf(traces, layout) {
  return JSON.stringify([traces.map(({ x, y, ...rest }) => rest), layout]);
}

// Multiply a figure's height, margins, fonts and line widths by `scale`, in place.
function enlarge(layout, traces, scale) {
  const enlargeParts = (parts) => {
    for (const [name, part] of Object.entries(parts)) {
      if (!part || typeof part !== "object") continue;
      if (name.endsWith("font") && part.size) part.size *= scale;
      else if (name === "line" && part.width) part.width *= scale;
      else if (!Array.isArray(part) || name === "annotations") enlargeParts(part);
    }
  };
  [layout, ...traces].forEach(enlargeParts);
  layout.height *= scale;
  for (const side of ["l", "r", "t", "b"]) {
    if (layout.margin?.[side]) layout.margin[side] *= scale;
  }
}

// Return the Plotly template that gives a figure the page's colours of text and background.
function themeTemplate(ink, paper, fontFamily) {
  const axis = { ticks: "", gridcolor: GRID_COLOUR, zerolinecolor: ZERO_LINE_COLOUR };
  const isTouchScreen = matchMedia("(pointer: coarse)").matches;
  return {
    layout: {
      font: { color: ink, family: fontFamily },
      title: { font: { weight: 600 } },
      paper_bgcolor: paper,
      plot_bgcolor: paper,
      xaxis: { ...axis, showgrid: false, zeroline: false },
      // The margins leave room for these labels. Measuring them would take a fifth of each drawing.
      yaxis: { ...axis, ticklabelstandoff: 4, ticklabeloverflow: "allow" },
      hoverlabel: { bgcolor: paper, bordercolor: ZERO_LINE_COLOUR, font: { color: ink, family: fontFamily } },
      // A swipe scrolls the page, until the button for zooming is pressed.
      dragmode: isTouchScreen ? false : "zoom",
    },
  };
}
