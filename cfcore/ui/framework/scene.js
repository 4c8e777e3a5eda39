// Draws a `Scene` of scene.py on a canvas. Users' text only ever goes to fillText and textContent.
const MARGIN = 26, REACH = 12, MOST_ZOOM = 40;
const CORNERS = {
  square: [[-1, -1], [1, -1], [1, 1], [-1, 1]],
  diamond: [[0, -1.4], [1.4, 0], [0, 1.4], [-1.4, 0]],
  triangle: [[0, -1.4], [1.3, 1], [-1.3, 1]],
};
// How labels look, and the room in pixels that each keeps around itself.
const LABELS = {
  chosen: { font: "700 15px", room: 1, opacity: 1 },
  marked: { font: "600 13px", room: 1, opacity: 1 },
  region: { font: "600 12px", room: 5, opacity: 1 },
  background: { font: "12px", room: 18, opacity: 0.85 },
};
const WHOLE = { zoom: 1, x: 0.5, y: 0.5 }; // `x` and `y` are the scene's point at the middle of the canvas.
const valueAt = (values, at) => values[values.length > 1 ? at : 0];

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
    this.canvas.onpointerdown = (event) => (this.grip = { event, view: this.view, hasMoved: false });
    this.canvas.onpointermove = (event) => (event.buttons && this.grip ? this.drag(event) : this.point(event));
    this.canvas.onpointerleave = () => (this.tip.hidden = true);
    this.canvas.onclick = (event) => this.click(event);
    new ResizeObserver(() => this.draw()).observe(frame);
    // A change of theme changes the frame's colour, and its style sheet makes that an event.
    frame.ontransitionend = () => this.draw();
  }

  show(scene) {
    if (scene.subject !== this.scene?.subject) this.view = WHOLE;
    this.scene = scene;
    this.frame.style.height = `${scene.height}px`;
    this.canvas.ariaLabel = scene.subject;
    this.tip.hidden = true;
    const { x: [x] = [], y: [y] = [] } = scene.layers.find((layer) => layer.role === "chosen") ?? {};
    const isOutOfSight = Math.max(Math.abs(x - this.view.x), Math.abs(y - this.view.y)) * this.view.zoom > 0.5;
    this.look(isOutOfSight ? { ...this.view, x, y } : this.view);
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
    this.draw();
  }

  // The point under the pixel (left, top) stays where it is.
  zoomBy(factor, left = this.width / 2, top = this.height / 2) {
    const { zoom, x, y } = this.view, [across, down] = this.span;
    const next = Math.min(Math.max(zoom * factor, 1), MOST_ZOOM), pull = 1 - zoom / next;
    this.look({ zoom: next, x: x + (pull * (left - this.width / 2)) / across, y: y - (pull * (top - this.height / 2)) / down });
  }

  wheel(event) {
    if (this.view.zoom === 1 && event.deltaY >= 0) return; // The page scrolls on.
    event.preventDefault();
    this.zoomBy(Math.exp(-event.deltaY / 300), event.offsetX, event.offsetY);
  }

  drag(event) {
    const { event: start, view } = this.grip, [across, down] = this.span;
    const right = event.clientX - start.clientX, lower = event.clientY - start.clientY;
    this.grip.hasMoved ||= Math.hypot(right, lower) > 4;
    if (this.grip.hasMoved) this.look({ zoom: view.zoom, x: view.x - right / across, y: view.y + lower / down });
  }

  // The point or the label under the pointer. Of two points at one place, the upper one wins.
  under({ offsetX, offsetY }) {
    let best, least = REACH;
    for (const dot of this.dots) {
      const distance = Math.hypot(dot.left - offsetX, dot.top - offsetY) - dot.size;
      if (distance <= least) [best, least] = [dot, distance];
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
    const dot = this.grip?.hasMoved ? null : this.under(event), id = dot?.layer.ids[dot.at];
    if (id != null) followChanges(this.scene.page, { ...this.scene.changes, [this.scene.choice]: id });
  }

  draw() {
    const { canvas, pen, scene } = this, style = getComputedStyle(this.frame);
    [this.width, this.height, this.drawnSpan] = [this.frame.clientWidth, this.frame.clientHeight, this.span];
    [this.ink, this.paper, this.font] = [style.color, style.backgroundColor, style.fontFamily];
    [canvas.width, canvas.height] = [this.width * devicePixelRatio, this.height * devicePixelRatio];
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.fillStyle = this.paper;
    pen.fillRect(0, 0, this.width, this.height);
    this.dots = scene.layers.flatMap((layer) => this.dotsOf(layer));
    this.dots.filter((dot) => dot.layer.role === "background").reverse().forEach((dot) => this.drawDot(dot));
    scene.lines.forEach((line) => this.drawLine(...line));
    this.dots.filter((dot) => dot.layer.role !== "background").forEach((dot) => this.drawDot(dot));
    this.drawLabels();
  }

  // The layer's points that are in sight.
  dotsOf(layer) {
    const growth = layer.role === "background" ? this.view.zoom ** 0.25 : 1;
    return layer.x
      .map((x, at) => {
        const [left, top] = this.toPixels(x, layer.y[at]);
        return { layer, at, left, top, size: valueAt(layer.sizes, at) * growth };
      })
      .filter(({ left, top }) => left >= 0 && left <= this.width && top >= 0 && top <= this.height);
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

  drawLine(x, y, toX, toY, width) {
    const { pen } = this;
    [pen.globalAlpha, pen.strokeStyle, pen.lineWidth] = [0.35, this.ink, width];
    pen.beginPath();
    pen.moveTo(...this.toPixels(x, y));
    pen.lineTo(...this.toPixels(toX, toY));
    pen.stroke();
  }

  // The chosen point is labelled first, then the regions, the marked points and the rest, each where there is room.
  drawLabels() {
    const labelled = (role) => this.dots.filter((dot) => dot.layer.role === role && dot.layer.labels[dot.at]);
    const labelDot = (dot) => this.drawLabel(dot.layer.labels[dot.at], dot.layer.role, dot, dot);
    this.boxes = [...labelled("chosen"), ...labelled("marked")].map(({ left, top, size }) => (
      { left: left - size + 2, top: top - size + 2, width: 2 * size - 4, height: 2 * size - 4 }
    ));
    labelled("chosen").forEach(labelDot);
    for (const [x, y, name] of this.scene.regions) {
      const [left, top] = this.toPixels(x, y);
      this.drawLabel(name, "region", { left, top, size: 14 });
    }
    labelled("marked").forEach(labelDot);
    labelled("background").slice(0, 200).forEach(labelDot);
  }

  drawLabel(text, role, { left, top, size }, dot) {
    if (this.boxes.some((box) => box.text === text)) return;
    const { pen } = this, { font, room, opacity } = LABELS[role], height = 15;
    pen.font = `${font} ${this.font}`;
    const width = pen.measureText(text).width, gap = size + 3;
    const centered = Math.min(Math.max(left - width / 2, 2), this.width - width - 2), level = top - height / 2;
    const corners = [[centered, top - gap - height], [centered, top + gap], [left + gap, level], [left - gap - width, level]];
    const box = (dot ? corners : [[centered, level], ...corners])
      .map(([left, top]) => ({ left, top, width, height, dot, text }))
      .filter(({ left, top }) => left >= 0 && top >= 0 && left + width <= this.width && top + height <= this.height)
      .find((box) => !this.boxes.some((other) => overlap(box, other, room)));
    if (!box || left < 0 || left > this.width) return;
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

function overlap(a, b, room) {
  const across = a.left < b.left + b.width + room && b.left < a.left + a.width + room;
  return across && a.top < b.top + b.height + room && b.top < a.top + a.height + room;
}

export default function ({ parentElement, data }) {
  const frame = parentElement.querySelector(".scene");
  (frame.picture ??= new Picture(frame)).show(data);
}
