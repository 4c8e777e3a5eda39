// The lecture's table of ratings, with a text box in each cell.
//
// Its data has the names of the `people` and the `items`, the text of the `cells` row by row, the
// `gap` that an empty cell shows, and the `stamp` of the last edit that the server has received.

// Return an element with some text in it, whose direction does not affect its surroundings.
function heading(text) {
  const cell = document.createElement("th");
  cell.appendChild(document.createElement("bdi")).textContent = text;
  return cell;
}

// Return a table with an empty text box for each person and item.
function emptyTable({ people, items }) {
  const table = document.createElement("table");
  table.createTHead().insertRow().append(...["", ...items].map(heading));
  const body = table.createTBody();
  for (const person of people) {
    const row = body.insertRow();
    row.append(heading(person));
    for (const item of items) {
      const box = Object.assign(document.createElement("input"), { size: 2, autocomplete: "off" });
      box.ariaLabel = `${person}, ${item}`;
      row.insertCell().append(box);
    }
  }
  return table;
}

// Return the text boxes in a frame, row by row.
function boxesIn(frame) {
  return [...frame.querySelectorAll("tbody tr")].map((row) => [...row.querySelectorAll("input")]);
}

// Spread text from a spreadsheet over the boxes, from `corner` to the right and down.
function paste(boxes, corner, text) {
  const top = boxes.findIndex((row) => row.includes(corner));
  const left = boxes[top].indexOf(corner);
  text.replace(/\r?\n$/, "").split(/\r?\n/).forEach((line, down) => {
    line.split("\t").forEach((cell, across) => {
      const box = boxes[top + down]?.[left + across];
      if (box) box.value = cell;
    });
  });
}

export default ({ parentElement, data, setStateValue }) => {
  const frame = parentElement.querySelector(".lecture-table");
  const names = JSON.stringify([data.people, data.items]);
  if (frame.names !== names) {
    frame.replaceChildren(emptyTable(data));
    Object.assign(frame, { names, sentStamp: null });
  }
  const boxes = boxesIn(frame);

  // An answer to an earlier edit must not undo a later one, nor what is being typed.
  const isUpToDate = !frame.sentStamp || frame.sentStamp === data.stamp;
  boxes.forEach((row, person) => {
    row.forEach((box, item) => {
      box.placeholder = data.gap;
      const text = data.cells[person][item];
      if (isUpToDate && box !== frame.typedInto && box.value !== text) box.value = text;
    });
  });

  const send = () => {
    frame.typedInto = null;
    frame.sentStamp = String(Math.random());
    const cells = boxes.map((row) => row.map((box) => box.value));
    setStateValue("edit", { stamp: frame.sentStamp, cells });
  };
  frame.onchange = send;
  frame.oninput = ({ target }) => (frame.typedInto = target);
  for (const box of boxes.flat()) {
    box.onfocus = () => box.select();
    box.onblur = () => (frame.typedInto = null);
    // Enter leaves the box, which sends its text and frees the arrow keys for the steps.
    box.onkeydown = ({ key }) => {
      if (key === "Enter") box.blur();
    };
    box.onpaste = (event) => {
      event.preventDefault();
      paste(boxes, box, event.clipboardData.getData("text"));
      send();
    };
  }
};
