// Draws a `Scene` of scene.py on a canvas. Users' text only ever goes to fillText and textContent.
// Sizes are in pixels at the usual size of text. They grow with the page's text, as for a talk.
const MARGIN = 26, REACH = 12, MOST_ZOOM = 40, USUAL_FONT_SIZE = 16;
// A pointer that has moved further than this is dragging, and does not click.
const DRAG_DISTANCE = 4;
// Points that give way each take a cell of a grid, at most `FARTHEST_CELL` cells from their place.
const CELL_SIZE = 15, FARTHEST_CELL = 12;
// A region's name may move this many lines from the region's middle to find room.
const FARTHEST_LINE = 3;
const MOST_BACKGROUND_LABELS = 200;
const CORNERS = {
  square: [[-1, -1], [1, -1], [1, 1], [-1, 1]],
  diamond: [[0, -1.25], [1.25, 0], [0, 1.25], [-1.25, 0]],
  triangle: [[0, -1.25], [1.25, 1], [-1.25, 1]],
  wedge: [[0, 1.25], [1.25, -1], [-1.25, -1]],
};
// No shape reaches further from its middle than this many times its size.
const SHAPE_REACH = 1.25;
// How labels look, and the room in pixels that each keeps around itself.
const LABELS = {
  chosen: { weight: 700, size: 15, room: 1, opacity: 1 },
  marked: { weight: 600, size: 13, room: 1, opacity: 1 },
  region: { weight: 600, size: 12, room: 5, opacity: 1 },
  background: { weight: 400, size: 12, room: 18, opacity: 0.85 },
};
const WHOLE = { zoom: 1, x: 0.5, y: 0.5 }; // `x` and `y` are the scene's point at the middle of the canvas.
const valueAt = (values, at) => values[values.length > 1 ? at : 0];
// The steps across and down to the cells around a cell, the nearest first.
const CELL_STEPS = around(FARTHEST_CELL)
  .flatMap((across) => around(FARTHEST_CELL).map((down) => [across, down]))
  .sort((a, b) => Math.hypot(...a) - Math.hypot(...b));
// Each subject's view and chosen point. They are kept on the window, so that they outlast the page.
const lastSeen = (window.sceneViews ??= new Map());

class Picture {
  constructor(frame) {
    [this.canvas, this.tip] = frame.children;
    this.frame = frame;
    this.pen = this.canvas.getContext("2d");
    const [closer, farther, whole] = frame.querySelectorAll("button");
    closer.onclick = () => this.zoomBy(1.7);
    farther.onclick = () => this.zoomBy(1 / 1.7);
    whole.onclick = () => this.look(WHOLE);
    this.canvas.onwheel = (event) => this.wheel(event);
    this.pointers = new Map();
    this.canvas.onpointerdown = (event) => this.press(event);
    this.canvas.onpointermove = (event) => (this.pointers.has(event.pointerId) ? this.drag(event) : this.point(event));
    this.canvas.onpointerup = this.canvas.onpointercancel = (event) => this.pointers.delete(event.pointerId);
    this.canvas.onpointerleave = () => (this.tip.hidden = true);
    // Two fingers move the picture. One scrolls the page, unless the picture is zoomed.
    const keepFromPage = (event) => (event.touches.length > 1 || this.view.zoom > 1) && event.cancelable && event.preventDefault();
    this.canvas.addEventListener("touchmove", keepFromPage, { passive: false });
    this.canvas.onclick = (event) => this.click(event);
    new ResizeObserver(() => this.draw()).observe(frame);
    // A change of theme changes the frame's colour, and its style sheet makes that an event.
    frame.ontransitionend = () => this.draw();
  }

  // Show a scene in its subject's last view. A newly chosen point is brought into sight.
  show(scene) {
    const { x: [x] = [], y: [y] = [] } = scene.layers.find((layer) => layer.role === "chosen") ?? {};
    const { view = WHOLE, chosenPlace } = lastSeen.get(scene.subject) ?? {};
    this.scene = scene;
    this.chosenPlace = `${x} ${y}`;
    this.frame.style.height = `${scene.height}px`;
    this.canvas.ariaLabel = scene.subject;
    this.tip.hidden = true;
    const isOutOfSight = Math.max(Math.abs(x - view.x), Math.abs(y - view.y)) * view.zoom > 0.5;
    this.look(isOutOfSight && this.chosenPlace !== chosenPlace ? { ...view, x, y } : view);
  }

  // How many pixels the scene's width and height take.
  get span() {
    return [this.frame.clientWidth, this.frame.clientHeight].map((size) => (size - 2 * MARGIN) * this.view.zoom);
  }

  toPixels(x, y) {
    const [across, down] = this.drawnSpan;
    return [this.width / 2 + (x - this.view.x) * across, this.height / 2 - (y - this.view.y) * down];
  }

  look({ zoom, x, y }) {
    const within = (middle) => Math.min(Math.max(middle, 0.5 / zoom), 1 - 0.5 / zoom);
    this.view = { zoom, x: within(x), y: within(y) };
    lastSeen.set(this.scene.subject, { view: this.view, chosenPlace: this.chosenPlace });
    this.draw();
  }

  // Zoom so that the point under the pixel `from` comes to lie under the pixel `to`.
  zoomBy(factor, from = { left: this.width / 2, top: this.height / 2 }, to = from) {
    const { zoom, x, y } = this.view, [across, down] = this.span;
    const next = Math.min(Math.max(zoom * factor, 1), MOST_ZOOM), shrink = zoom / next;
    const right = from.left - this.width / 2 - shrink * (to.left - this.width / 2);
    const lower = from.top - this.height / 2 - shrink * (to.top - this.height / 2);
    this.look({ zoom: next, x: x + right / across, y: y - lower / down });
  }

  wheel(event) {
    if (this.view.zoom === 1 && event.deltaY >= 0) return; // The page scrolls on.
    event.preventDefault();
    this.zoomBy(Math.exp(-event.deltaY / 300), pixelOf(event));
  }

  press(event) {
    this.canvas.setPointerCapture(event.pointerId);
    this.pointers.set(event.pointerId, pixelOf(event));
    this.hasDragged = this.pointers.size > 1;
  }

  // Move the picture with the middle of the pressed pointers, and zoom it as two of them part.
  drag(event) {
    this.hasDragged ||= distance(this.pointers.get(event.pointerId), pixelOf(event)) > DRAG_DISTANCE;
    if (!this.hasDragged) return;
    const before = gripOf(this.pointers);
    const after = gripOf(this.pointers.set(event.pointerId, pixelOf(event)));
    this.zoomBy(before.spread && after.spread ? after.spread / before.spread : 1, before, after);
  }

  // The point or the label under the pointer.
  under({ offsetX, offsetY }) {
    let best, least = REACH;
    for (const dot of this.dots) {
      const gap = Math.max(0, distance(dot, { left: offsetX, top: offsetY }) - dot.size);
      const isNearer = gap < least || (gap === least && isAbove(dot, best, { left: offsetX, top: offsetY }));
      if (isNearer) [best, least] = [dot, gap];
    }
    const label = this.boxes.find((box) => box.dot && overlap(box, { left: offsetX, top: offsetY, width: 0, height: 0 }, 0));
    return least > 0 && label ? label.dot : best;
  }

  point(event) {
    const dot = this.under(event);
    this.tip.hidden = !dot;
    this.canvas.style.cursor = dot ? "pointer" : this.view.zoom > 1 ? "grab" : "";
    if (!dot) return;
    this.tip.firstChild.textContent = dot.layer.names[dot.at];
    this.tip.lastChild.textContent = dot.layer.notes[dot.at];
    this.tip.style.left = `${Math.max(0, Math.min(dot.left + 12, this.width - this.tip.offsetWidth))}px`;
    this.tip.style.top = `${dot.top > this.height / 2 ? dot.top - 12 - this.tip.offsetHeight : dot.top + 12}px`;
  }

  click(event) {
    const dot = this.hasDragged ? null : this.under(event), id = dot?.layer.ids[dot.at];
    if (id != null) followChanges(this.scene.page, { ...this.scene.changes, ...dot.layer.changes, [this.scene.choice]: id });
  }

  draw() {
    const { canvas, pen, scene } = this, style = getComputedStyle(this.frame);
    [this.width, this.height, this.drawnSpan] = [this.frame.clientWidth, this.frame.clientHeight, this.span];
    [this.ink, this.paper, this.font] = [style.color, style.backgroundColor, style.fontFamily];
    this.scale = parseFloat(getComputedStyle(document.documentElement).fontSize) / USUAL_FONT_SIZE;
    [canvas.width, canvas.height] = [this.width * devicePixelRatio, this.height * devicePixelRatio];
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.fillStyle = this.paper;
    pen.fillRect(0, 0, this.width, this.height);
    const dots = scene.layers.flatMap((layer) => this.dotsOf(layer));
    this.spread(dots.filter((dot) => dot.layer.gives_way));
    this.dots = dots.filter(({ left, top }) => this.isInSight({ left, top, width: 0, height: 0 }));
    this.dots.filter((dot) => dot.layer.role === "background").reverse().forEach((dot) => this.drawDot(dot));
    for (const [x, y, toX, toY, width] of scene.lines) this.drawLine(this.toPixels(x, y), this.toPixels(toX, toY), width);
    for (const { place, left, top } of this.dots.filter((dot) => dot.layer.gives_way)) this.drawLine(place, [left, top], 1);
    this.dots.filter((dot) => dot.layer.role !== "background").forEach((dot) => this.drawDot(dot));
    this.drawLabels();
  }

  // Return a layer's points in pixels. `place` stays where a point belongs, even if it gives way.
  dotsOf(layer) {
    const growth = layer.role === "background" ? this.view.zoom ** 0.25 : this.scale;
    return layer.x.map((x, at) => {
      const place = this.toPixels(x, layer.y[at]), [left, top] = place;
      return { layer, at, place, left, top, size: valueAt(layer.sizes, at) * growth };
    });
  }

  // Move each point to the nearest free cell of a grid, so that none covers another.
  // The grid is fixed to the scene, which keeps the points still while the picture is dragged.
  spread(dots) {
    const size = CELL_SIZE * this.scale, [left, top] = this.toPixels(0, 1);
    const [lastColumn, lastRow] = this.drawnSpan.map((pixels) => Math.round(pixels / size));
    const taken = new Set();
    const isFree = ([column, row]) =>
      column >= 0 && column <= lastColumn && row >= 0 && row <= lastRow && !taken.has(`${column} ${row}`);
    for (const dot of dots) {
      const cellAt = ([across, down]) => [Math.round((dot.left - left) / size) + across, Math.round((dot.top - top) / size) + down];
      const [column, row] = cellAt(CELL_STEPS.find((step) => isFree(cellAt(step))) ?? [0, 0]);
      taken.add(`${column} ${row}`);
      [dot.left, dot.top] = [left + column * size, top + row * size];
    }
  }

  isInSight({ left, top, width, height }) {
    return left >= 0 && top >= 0 && left + width <= this.width && top + height <= this.height;
  }

  drawDot({ layer, at, left, top, size }) {
    const { pen } = this, given = valueAt(layer.colours, at), colour = given === "ink" ? this.ink : given;
    pen.beginPath();
    if (layer.shape in CORNERS) CORNERS[layer.shape].forEach(([x, y]) => pen.lineTo(left + x * size, top + y * size));
    else pen.arc(left, top, size, 0, 2 * Math.PI);
    pen.closePath();
    [pen.globalAlpha, pen.fillStyle, pen.lineWidth] = [layer.opacity, colour, 1.5];
    pen.strokeStyle = layer.shape === "ring" ? colour : this.paper;
    if (layer.shape !== "ring") pen.fill();
    if (layer.role !== "background") pen.stroke();
  }

  drawLine(from, to, width) {
    const { pen } = this;
    [pen.globalAlpha, pen.strokeStyle, pen.lineWidth] = [0.35, this.ink, width];
    pen.beginPath();
    pen.moveTo(...from);
    pen.lineTo(...to);
    pen.stroke();
  }

  // The chosen point is labelled first, then the regions, the marked points and the rest, each where there is room.
  drawLabels() {
    const labelled = (role) => this.dots.filter((dot) => dot.layer.role === role && dot.layer.labels[dot.at]);
    const labelDot = (dot) => this.drawLabel(dot.layer.labels[dot.at], dot.layer.role, dot, dot);
    const { offsetLeft, offsetTop, offsetWidth, offsetHeight } = this.frame.querySelector(".zoom");
    const buttons = { left: offsetLeft, top: offsetTop, width: offsetWidth, height: offsetHeight };
    this.boxes = [buttons, ...this.dots.filter((dot) => dot.layer.role !== "background").map(boxOf)];
    labelled("chosen").forEach(labelDot);
    for (const [x, y, name] of this.scene.regions) {
      const [left, top] = this.toPixels(x, y);
      if (this.isInSight({ left, top, width: 0, height: 0 })) this.drawLabel(name, "region", { left, top, size: 0 });
    }
    labelled("marked").forEach(labelDot);
    labelled("background").slice(0, MOST_BACKGROUND_LABELS).forEach(labelDot);
  }

  // Write a text beside a point, or on a region's middle, in the first place that is free.
  drawLabel(text, role, { left, top, size }, dot) {
    if (this.boxes.some((box) => box.text === text)) return;
    const { pen } = this, { weight, size: fontSize, room, opacity } = LABELS[role], height = 15 * this.scale;
    pen.font = `${weight} ${fontSize * this.scale}px ${this.font}`;
    const width = pen.measureText(text).width, gap = SHAPE_REACH * size + 2;
    const centered = Math.min(Math.max(left - width / 2, 6), this.width - width - 6), level = top - height / 2;
    const sides = [[left + gap, level], [left - gap - width, level]];
    const [above, below] = [top - gap - height, top + gap];
    const lines = around(FARTHEST_LINE).map((line) => line * height);
    const places = {
      region: lines.map((shift) => [centered, level + shift]),
      // The chosen point often lies amid its neighbors, so its label may keep a distance.
      chosen: lines.flatMap((shift) => [[centered, shift > 0 ? below + shift - height : above + shift], ...sides]),
    }[role] ?? [[centered, above], [centered, below], ...sides];
    const box = places
      .map(([left, top]) => ({ left, top, width, height, dot, text }))
      .find((box) => this.isInSight(box) && !this.boxes.some((other) => overlap(box, other, room)));
    if (!box) return;
    this.boxes.push(box);
    if (role === "region") return this.drawSign(box);
    Object.assign(pen, { textBaseline: "middle", lineJoin: "round", lineWidth: 4, strokeStyle: this.paper, fillStyle: this.ink });
    pen.globalAlpha = 0.85;
    pen.strokeText(text, box.left, box.top + height / 2);
    pen.globalAlpha = opacity;
    pen.fillText(text, box.left, box.top + height / 2);
  }

  // A region's name is written in reverse, so that it is not taken for a title.
  drawSign({ left, top, width, height, text }) {
    const { pen } = this;
    Object.assign(pen, { textBaseline: "middle", globalAlpha: 0.68, fillStyle: this.ink });
    pen.beginPath();
    pen.roundRect(left - 5, top - 1, width + 10, height + 2, height);
    pen.fill();
    Object.assign(pen, { globalAlpha: 1, fillStyle: this.paper });
    pen.fillText(text, left, top + height / 2 + 1);
  }
}

// Return the whole numbers from -most to most, the nearest to 0 first.
function around(most) {
  return Array.from({ length: 2 * most + 1 }, (_, index) => (index % 2 ? (index + 1) / 2 : -index / 2));
}

function pixelOf(event) {
  return { left: event.offsetX, top: event.offsetY };
}

function distance(a, b) {
  return Math.hypot(a.left - b.left, a.top - b.top);
}

// Return the middle of the first two pressed pointers, and their distance, which is 0 for one alone.
function gripOf(pointers) {
  const [first, second = first] = pointers.values();
  return { left: (first.left + second.left) / 2, top: (first.top + second.top) / 2, spread: distance(first, second) };
}

// Return whether a point takes a click from an earlier one that is as near to the pixel.
// A mark lies above the backdrop. Among equals, the one whose middle is nearer wins.
function isAbove(dot, earlier, pixel) {
  if (!earlier || (earlier.layer.role === "background" && dot.layer.role !== "background")) return true;
  return distance(dot, pixel) <= distance(earlier, pixel);
}

// Return the square that a point covers.
function boxOf({ left, top, size }) {
  const reach = SHAPE_REACH * size;
  return { left: left - reach, top: top - reach, width: 2 * reach, height: 2 * reach };
}

function overlap(a, b, room) {
  const across = a.left < b.left + b.width + room && b.left < a.left + a.width + room;
  return across && a.top < b.top + b.height + room && b.top < a.top + a.height + room;
}

export default function ({ parentElement, data }) {
  const frame = parentElement.querySelector(".scene");
  (frame.picture ??= new Picture(frame)).show(data);
}
