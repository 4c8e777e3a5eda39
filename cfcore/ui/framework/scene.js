// Draws a `Scene` of scene.py on a canvas. Users' text only ever goes to fillText and textContent.
//
// There are two systems of coordinates. The scene's `x` and `y` run from 0 to 1, with `y` upwards.
// A pixel's `left` and `top` count from the canvas's upper left corner. These objects recur:
//   view   {zoom, x, y}: the magnification, and the scene's point at the middle of the canvas
//   dot    one point of a layer in pixels, as `dotsOf` makes it
//   box    {left, top, width, height} in pixels. That of a label also has its `text` and its `dot`

// Labels and marks are sized for this font size in pixels, and grow with the page's text.
const USUAL_FONT_SIZE = 16;
// The whole scene keeps this many pixels from the canvas's edges, so that no point is cut off.
const MARGIN = 26;

const WHOLE_VIEW = { zoom: 1, x: 0.5, y: 0.5 };
const MOST_ZOOM = 40;
const ZOOM_PER_CLICK = 1.7;
// Scrolling this many pixels zooms by a factor of e.
const WHEEL_DISTANCE = 300;
// A pointer that has moved further than this many pixels is dragging, and does not click.
const DRAG_DISTANCE = 4;
// A pointer within this many pixels of a point's edge is on that point.
const HIT_DISTANCE = 12;
// The pixels between a point's middle and its tooltip.
const TOOLTIP_OFFSET = 12;

// The corners of each shape that is no circle, from its middle and in multiples of its size.
const CORNERS = {
  square: [[-1, -1], [1, -1], [1, 1], [-1, 1]],
  diamond: [[0, -1.25], [1.25, 0], [0, 1.25], [-1.25, 0]],
  triangle: [[0, -1.25], [1.25, 1], [-1.25, 1]],
  wedge: [[0, 1.25], [1.25, -1], [-1.25, -1]],
};
// No shape reaches further from its middle than this many times its size.
const SHAPE_REACH = 1.25;
// Background points grow only with this power of the zoom, so that zooming in separates them.
const BACKGROUND_GROWTH = 0.25;
const OUTLINE_WIDTH = 1.5;
const LINE_OPACITY = 0.35;
// The width of the line from a point that has moved aside to where it belongs.
const LEADER_LINE_WIDTH = 1;

// Points that give way each take a cell of a grid, whose cells are this many pixels wide.
const CELL_SIZE = 15;
// They move at most this many cells from where they belong.
const FARTHEST_CELL = 12;
// The steps across and down to the cells around a cell, the nearest first.
const CELL_STEPS = integersAroundZero(FARTHEST_CELL)
  .flatMap((across) => integersAroundZero(FARTHEST_CELL).map((down) => [across, down]))
  .sort((a, b) => Math.hypot(...a) - Math.hypot(...b));

// How labels look, and the room in pixels that each keeps around itself.
const LABEL_STYLES = {
  chosen: { weight: 700, size: 15, room: 1, opacity: 1 },
  marked: { weight: 600, size: 13, room: 1, opacity: 1 },
  region: { weight: 600, size: 12, room: 5, opacity: 1 },
  background: { weight: 400, size: 12, room: 18, opacity: 0.85 },
};
const LABEL_HEIGHT = 15;
// The pixels between a label and its point, and between a centered label and the canvas's sides.
const LABEL_GAP = 2;
const LABEL_MARGIN = 6;
// The label of a region or of the chosen point may move this many lines up or down to find room.
const FARTHEST_LINE = 3;
// Only this many background points are tried for a label, since each try checks all boxes.
const MOST_BACKGROUND_LABELS = 200;
// An outline in the background's colour keeps a label readable over points and lines.
const HALO = { width: 4, opacity: 0.85 };
// A region's name stands on a rounded badge, which is this many pixels larger on each side.
const BADGE = { paddingX: 5, paddingY: 1, opacity: 0.68 };

// Each subject's view and chosen point. They are kept on the window, so that they outlast the page.
window.sceneViews ??= new Map();
const lastSeen = window.sceneViews;

// The canvas, the tooltip and the zoom buttons in one frame, whose HTML is in scene.py.
class Picture {
  constructor(frame) {
    this.frame = frame;
    this.canvas = frame.querySelector("canvas");
    this.tooltip = frame.querySelector(".tip");
    this.context = this.canvas.getContext("2d");
    // The pixel of each pressed pointer, by the pointer's id.
    this.pointers = new Map();
    this.listenToButtons();
    this.listenToPointers();
    new ResizeObserver(() => this.draw()).observe(frame);
    // A change of theme changes the frame's colour, and its style sheet makes that an event.
    frame.ontransitionend = () => this.draw();
  }

  listenToButtons() {
    const [zoomIn, zoomOut, showAll] = this.frame.querySelectorAll("button");
    zoomIn.onclick = () => this.zoomBy(ZOOM_PER_CLICK);
    zoomOut.onclick = () => this.zoomBy(1 / ZOOM_PER_CLICK);
    showAll.onclick = () => this.setView(WHOLE_VIEW);
  }

  listenToPointers() {
    const { canvas } = this;
    const release = (event) => this.pointers.delete(event.pointerId);
    canvas.onwheel = (event) => this.wheel(event);
    canvas.onclick = (event) => this.click(event);
    canvas.onpointerdown = (event) => this.press(event);
    canvas.onpointerup = release;
    canvas.onpointercancel = release;
    canvas.onpointermove = (event) => {
      if (this.pointers.has(event.pointerId)) this.drag(event);
      else this.hover(event);
    };
    canvas.onpointerleave = () => {
      this.tooltip.hidden = true;
    };
    // Two fingers move the picture. One scrolls the page, unless the picture is zoomed.
    const preventPageScroll = (event) => {
      const movesPicture = event.touches.length > 1 || this.view.zoom > 1;
      if (movesPicture && event.cancelable) event.preventDefault();
    };
    canvas.addEventListener("touchmove", preventPageScroll, { passive: false });
  }

  // Show a scene in its subject's last view. A newly chosen point is brought into sight.
  show(scene) {
    const chosenLayer = scene.layers.find((layer) => layer.role === "chosen");
    const x = chosenLayer?.x[0];
    const y = chosenLayer?.y[0];
    this.scene = scene;
    this.chosenPlace = `${x} ${y}`;
    this.frame.style.height = `${scene.height}px`;
    this.canvas.ariaLabel = scene.subject;
    this.tooltip.hidden = true;

    const last = lastSeen.get(scene.subject);
    const view = last?.view ?? WHOLE_VIEW;
    const isNewlyChosen = chosenLayer !== undefined && this.chosenPlace !== last?.chosenPlace;
    const offCenter = Math.max(Math.abs(x - view.x), Math.abs(y - view.y));
    const isOutOfSight = offCenter > halfExtent(view.zoom);
    this.setView(isNewlyChosen && isOutOfSight ? { ...view, x, y } : view);
  }

  // Draw the scene in this view, moved as far as it takes to show nothing beyond the scene's edges.
  setView({ zoom, x, y }) {
    const half = halfExtent(zoom);
    this.view = { zoom, x: clamp(x, half, 1 - half), y: clamp(y, half, 1 - half) };
    lastSeen.set(this.scene.subject, { view: this.view, chosenPlace: this.chosenPlace });
    this.draw();
  }

  // Return the width and the height in pixels of the whole scene, at the present zoom.
  sceneSize() {
    const { zoom } = this.view;
    return {
      width: (this.frame.clientWidth - 2 * MARGIN) * zoom,
      height: (this.frame.clientHeight - 2 * MARGIN) * zoom,
    };
  }

  // Return the pixel at which a point of the scene is drawn.
  toPixel(x, y) {
    return {
      left: this.width / 2 + (x - this.view.x) * this.drawnSize.width,
      top: this.height / 2 - (y - this.view.y) * this.drawnSize.height,
    };
  }

  // Zoom so that the point under the pixel `from` comes to lie under the pixel `to`.
  // Without those, the middle of the canvas stays in place.
  zoomBy(factor, from = { left: this.width / 2, top: this.height / 2 }, to = from) {
    const { zoom, x, y } = this.view;
    const size = this.sceneSize();
    const newZoom = clamp(zoom * factor, 1, MOST_ZOOM);
    const oldPixelsPerNew = zoom / newZoom;
    const shiftRight = from.left - this.width / 2 - oldPixelsPerNew * (to.left - this.width / 2);
    const shiftDown = from.top - this.height / 2 - oldPixelsPerNew * (to.top - this.height / 2);
    this.setView({ zoom: newZoom, x: x + shiftRight / size.width, y: y - shiftDown / size.height });
  }

  // Zoom around the pointer. Where the picture cannot zoom out further, the page scrolls instead.
  wheel(event) {
    if (this.view.zoom === 1 && event.deltaY >= 0) return;
    event.preventDefault();
    this.zoomBy(Math.exp(-event.deltaY / WHEEL_DISTANCE), pixelOf(event));
  }

  // Start to follow a pressed pointer. A second one makes a pinch, which never ends in a click.
  press(event) {
    this.canvas.setPointerCapture(event.pointerId);
    this.pointers.set(event.pointerId, pixelOf(event));
    this.hasDragged = this.pointers.size > 1;
  }

  // Move the picture with the middle of the pressed pointers, and zoom it as two of them part.
  drag(event) {
    const pixel = pixelOf(event);
    const moved = distance(this.pointers.get(event.pointerId), pixel);
    if (moved > DRAG_DISTANCE) this.hasDragged = true;
    if (!this.hasDragged) return;
    const before = pinchOf(this.pointers);
    this.pointers.set(event.pointerId, pixel);
    const after = pinchOf(this.pointers);
    const isPinching = before.spread > 0 && after.spread > 0;
    this.zoomBy(isPinching ? after.spread / before.spread : 1, before, after);
  }

  // Return the dot that covers a pixel, else the one whose label does, else the nearest in reach.
  dotAt(pixel) {
    let nearest;
    let nearestGap = HIT_DISTANCE;
    for (const dot of this.dots) {
      const gap = Math.max(0, distance(dot, pixel) - dot.size);
      if (gap < nearestGap || (gap === nearestGap && winsTie(dot, nearest, pixel))) {
        nearest = dot;
        nearestGap = gap;
      }
    }
    if (nearestGap === 0) return nearest;
    const label = this.boxes.find((box) => box.dot && overlap(box, emptyBoxAt(pixel), 0));
    return label ? label.dot : nearest;
  }

  // Show the tooltip of the dot under the pointer, and a cursor that says what a press would do.
  hover(event) {
    const dot = this.dotAt(pixelOf(event));
    if (dot) {
      this.canvas.style.cursor = "pointer";
      this.showTooltip(dot);
    } else {
      this.canvas.style.cursor = this.view.zoom > 1 ? "grab" : "";
      this.tooltip.hidden = true;
    }
  }

  // Show a dot's name and note, below a dot in the canvas's upper half and above any other.
  showTooltip(dot) {
    const { tooltip } = this;
    tooltip.hidden = false;
    tooltip.firstChild.textContent = dot.layer.names[dot.at];
    tooltip.lastChild.textContent = dot.layer.notes[dot.at];
    const left = Math.min(dot.left + TOOLTIP_OFFSET, this.width - tooltip.offsetWidth);
    tooltip.style.left = `${Math.max(0, left)}px`;
    const above = dot.top - TOOLTIP_OFFSET - tooltip.offsetHeight;
    const below = dot.top + TOOLTIP_OFFSET;
    tooltip.style.top = `${dot.top > this.height / 2 ? above : below}px`;
  }

  // Open the scene's page for the clicked dot, if it has an id. `followChanges` is in links.js.
  click(event) {
    if (this.hasDragged) return;
    const dot = this.dotAt(pixelOf(event));
    const id = dot?.layer.ids[dot.at];
    if (id == null) return;
    const { page, changes, choice } = this.scene;
    followChanges(page, { ...changes, ...dot.layer.changes, [choice]: id });
  }

  // Draw everything anew, from the bottom up: background points, lines, marks and labels.
  draw() {
    this.measureFrame();
    this.clearCanvas();
    const allDots = this.scene.layers.flatMap((layer) => this.dotsOf(layer));
    this.moveApart(allDots.filter(givesWay));
    this.dots = allDots.filter((dot) => this.isInSight(emptyBoxAt(dot)));

    // A layer's first points matter most, so they are drawn last.
    for (const dot of this.dots.filter(isBackground).reverse()) this.drawDot(dot);
    for (const [x, y, toX, toY, width] of this.scene.lines) {
      this.drawLine(this.toPixel(x, y), this.toPixel(toX, toY), width);
    }
    for (const dot of this.dots.filter(givesWay)) this.drawLine(dot.origin, dot, LEADER_LINE_WIDTH);
    for (const dot of this.dots.filter(isMark)) this.drawDot(dot);
    this.drawLabels();
  }

  // Read the frame's size, colours and font from the page, once for a whole drawing.
  measureFrame() {
    this.width = this.frame.clientWidth;
    this.height = this.frame.clientHeight;
    this.drawnSize = this.sceneSize();
    const style = getComputedStyle(this.frame);
    this.textColour = style.color;
    this.backgroundColour = style.backgroundColor;
    this.fontFamily = style.fontFamily;
    const fontSize = parseFloat(getComputedStyle(document.documentElement).fontSize);
    this.textScale = fontSize / USUAL_FONT_SIZE;
  }

  // Give the canvas the frame's size at the screen's resolution, and fill it with the background.
  clearCanvas() {
    const { canvas, context } = this;
    canvas.width = this.width * devicePixelRatio;
    canvas.height = this.height * devicePixelRatio;
    context.scale(devicePixelRatio, devicePixelRatio);
    context.fillStyle = this.backgroundColour;
    context.fillRect(0, 0, this.width, this.height);
  }

  // Return a dot for each point of a layer. It has its index `at` in the layer, its radius `size`,
  // and the pixel `origin` where it belongs, which stays even if its `left` and `top` give way.
  dotsOf(layer) {
    const growth = layer.role === "background" ? this.view.zoom ** BACKGROUND_GROWTH : this.textScale;
    return layer.x.map((x, at) => {
      const origin = this.toPixel(x, layer.y[at]);
      const size = valueAt(layer.sizes, at) * growth;
      return { layer, at, origin, left: origin.left, top: origin.top, size };
    });
  }

  // Move each dot to the nearest free cell of a grid, so that none covers another.
  // The grid is fixed to the scene, which keeps the dots still while the picture is dragged.
  moveApart(dots) {
    const cellSize = CELL_SIZE * this.textScale;
    const corner = this.toPixel(0, 1);
    const lastColumn = Math.round(this.drawnSize.width / cellSize);
    const lastRow = Math.round(this.drawnSize.height / cellSize);
    const taken = new Set();
    const isFree = (column, row) => {
      const isOnGrid = column >= 0 && column <= lastColumn && row >= 0 && row <= lastRow;
      return isOnGrid && !taken.has(`${column} ${row}`);
    };
    for (const dot of dots) {
      const ownColumn = Math.round((dot.left - corner.left) / cellSize);
      const ownRow = Math.round((dot.top - corner.top) / cellSize);
      const freeStep = CELL_STEPS.find(([across, down]) => isFree(ownColumn + across, ownRow + down));
      const [across, down] = freeStep ?? [0, 0];
      const column = ownColumn + across;
      const row = ownRow + down;
      taken.add(`${column} ${row}`);
      dot.left = corner.left + column * cellSize;
      dot.top = corner.top + row * cellSize;
    }
  }

  // Return whether a box lies wholly on the canvas.
  isInSight({ left, top, width, height }) {
    return left >= 0 && top >= 0 && left + width <= this.width && top + height <= this.height;
  }

  // Draw a dot in its layer's shape. A mark has an outline, which is all that a ring consists of.
  drawDot(dot) {
    const { context } = this;
    const { layer, left, top, size } = dot;
    context.beginPath();
    if (layer.shape in CORNERS) {
      for (const [x, y] of CORNERS[layer.shape]) context.lineTo(left + x * size, top + y * size);
    } else {
      context.arc(left, top, size, 0, 2 * Math.PI);
    }
    context.closePath();

    const givenColour = valueAt(layer.colours, dot.at);
    const colour = givenColour === "ink" ? this.textColour : givenColour; // See `INK` in scene.py.
    const isRing = layer.shape === "ring";
    context.globalAlpha = layer.opacity;
    context.fillStyle = colour;
    context.strokeStyle = isRing ? colour : this.backgroundColour;
    context.lineWidth = OUTLINE_WIDTH;
    if (!isRing) context.fill();
    if (isMark(dot)) context.stroke();
  }

  // Draw a faint line between two pixels.
  drawLine(from, to, width) {
    const { context } = this;
    context.globalAlpha = LINE_OPACITY;
    context.strokeStyle = this.textColour;
    context.lineWidth = width;
    context.beginPath();
    context.moveTo(from.left, from.top);
    context.lineTo(to.left, to.top);
    context.stroke();
  }

  // Label the chosen point, the regions, the marked points and the rest, in that order, each where
  // there is room. `boxes` collects all that no further label may cover.
  drawLabels() {
    const buttons = boxOfElement(this.frame.querySelector(".zoom"));
    this.boxes = [buttons, ...this.dots.filter(isMark).map(boxOfDot)];
    const labelled = (role) => this.dots.filter((dot) => dot.layer.role === role && labelOf(dot));
    for (const dot of labelled("chosen")) this.labelDot(dot);
    for (const [x, y, name] of this.scene.regions) this.labelRegion(name, this.toPixel(x, y));
    for (const dot of labelled("marked")) this.labelDot(dot);
    for (const dot of labelled("background").slice(0, MOST_BACKGROUND_LABELS)) this.labelDot(dot);
  }

  // Write a dot's label beside it, if there is room.
  labelDot(dot) {
    const { role } = dot.layer;
    const box = this.reserveLabel(labelOf(dot), role, dot);
    if (!box) return;
    box.dot = dot;
    const { context } = this;
    const middle = box.top + box.height / 2;
    context.textBaseline = "middle";
    context.lineJoin = "round";
    context.lineWidth = HALO.width;
    context.strokeStyle = this.backgroundColour;
    context.globalAlpha = HALO.opacity;
    context.strokeText(box.text, box.left, middle);
    context.fillStyle = this.textColour;
    context.globalAlpha = LABEL_STYLES[role].opacity;
    context.fillText(box.text, box.left, middle);
  }

  // Write a region's name near the pixel at its center, if that is in sight and there is room.
  // The name stands on a badge in inverted colours, so that it is not taken for a title.
  labelRegion(name, center) {
    if (!this.isInSight(emptyBoxAt(center))) return;
    const box = this.reserveLabel(name, "region", { ...center, size: 0 });
    if (!box) return;
    const { context } = this;
    const { left, top, width, height } = box;
    const { paddingX, paddingY } = BADGE;
    context.textBaseline = "middle";
    context.globalAlpha = BADGE.opacity;
    context.fillStyle = this.textColour;
    context.beginPath();
    context.roundRect(left - paddingX, top - paddingY, width + 2 * paddingX, height + 2 * paddingY, height);
    context.fill();
    context.globalAlpha = 1;
    context.fillStyle = this.backgroundColour;
    context.fillText(name, left, top + height / 2 + paddingY);
  }

  // Set the font for a label, add the first free box for it to `boxes`, and return that box.
  // Return undefined if there is none, or if the same text is on the canvas already.
  // `anchor` is the {left, top, size} of what the label names.
  reserveLabel(text, role, anchor) {
    if (this.boxes.some((box) => box.text === text)) return undefined;
    const style = LABEL_STYLES[role];
    this.context.font = `${style.weight} ${style.size * this.textScale}px ${this.fontFamily}`;
    const { width } = this.context.measureText(text);
    const height = LABEL_HEIGHT * this.textScale;
    const corners = this.labelCorners(role, anchor, width, height);
    const candidates = corners.map(([left, top]) => ({ left, top, width, height, text }));
    const coversAnother = (box) => this.boxes.some((other) => overlap(box, other, style.room));
    const free = candidates.find((box) => this.isInSight(box) && !coversAnother(box));
    if (free) this.boxes.push(free);
    return free;
  }

  // Return the [left, top] of each place where a label of this size may stand, the best first.
  labelCorners(role, anchor, width, height) {
    const gap = SHAPE_REACH * anchor.size + LABEL_GAP;
    const centered = clamp(anchor.left - width / 2, LABEL_MARGIN, this.width - width - LABEL_MARGIN);
    const level = anchor.top - height / 2;
    const above = anchor.top - gap - height;
    const below = anchor.top + gap;
    const onTheRight = [anchor.left + gap, level];
    const onTheLeft = [anchor.left - gap - width, level];
    const shifts = integersAroundZero(FARTHEST_LINE).map((lineCount) => lineCount * height);
    if (role === "region") return shifts.map((shift) => [centered, level + shift]);
    if (role === "chosen") {
      // The chosen point often lies amid its neighbors, so its label may keep a distance.
      return shifts.flatMap((shift) => {
        const top = shift > 0 ? below + shift - height : above + shift;
        return [[centered, top], onTheRight, onTheLeft];
      });
    }
    return [[centered, above], [centered, below], onTheRight, onTheLeft];
  }
}

// Return 0, 1, -1, 2, -2 and so on, up to `most` and `-most`.
function integersAroundZero(most) {
  const integers = [0];
  for (let integer = 1; integer <= most; integer += 1) integers.push(integer, -integer);
  return integers;
}

function clamp(value, lowest, highest) {
  return Math.min(Math.max(value, lowest), highest);
}

// Return how far a view at this zoom reaches from its middle to its edge, in the scene's units.
function halfExtent(zoom) {
  return 0.5 / zoom;
}

// Return the value for the point at an index, from one value for all points or one for each.
function valueAt(values, index) {
  return values.length > 1 ? values[index] : values[0];
}

function isBackground(dot) {
  return dot.layer.role === "background";
}

// Return whether a dot stands out from the background, as a marked or the chosen point does.
function isMark(dot) {
  return !isBackground(dot);
}

function givesWay(dot) {
  return dot.layer.gives_way;
}

function labelOf(dot) {
  return dot.layer.labels[dot.at];
}

function pixelOf(event) {
  return { left: event.offsetX, top: event.offsetY };
}

function distance(a, b) {
  return Math.hypot(a.left - b.left, a.top - b.top);
}

// Return the pixel between the first two pressed pointers, with their distance as its `spread`.
// For one pointer alone, that is its own pixel and 0.
function pinchOf(pointers) {
  const [first, second = first] = pointers.values();
  return {
    left: (first.left + second.left) / 2,
    top: (first.top + second.top) / 2,
    spread: distance(first, second),
  };
}

// Return whether a dot takes a click from an earlier one whose edge is just as near to the pixel.
// A mark wins over the background. Otherwise the one whose middle is nearer wins.
function winsTie(dot, earlier, pixel) {
  if (!earlier || (isBackground(earlier) && isMark(dot))) return true;
  return distance(dot, pixel) <= distance(earlier, pixel);
}

function emptyBoxAt({ left, top }) {
  return { left, top, width: 0, height: 0 };
}

// Return the square that a dot covers, whatever its shape.
function boxOfDot({ left, top, size }) {
  const reach = SHAPE_REACH * size;
  return { left: left - reach, top: top - reach, width: 2 * reach, height: 2 * reach };
}

// Return the box of an HTML element within its frame.
function boxOfElement({ offsetLeft, offsetTop, offsetWidth, offsetHeight }) {
  return { left: offsetLeft, top: offsetTop, width: offsetWidth, height: offsetHeight };
}

// Return whether two boxes overlap, or are less than `room` pixels apart.
function overlap(a, b, room) {
  const across = a.left < b.left + b.width + room && b.left < a.left + a.width + room;
  const down = a.top < b.top + b.height + room && b.top < a.top + a.height + room;
  return across && down;
}

export default function ({ parentElement, data }) {
  const frame = parentElement.querySelector(".scene");
  frame.picture ??= new Picture(frame);
  frame.picture.show(data);
}
