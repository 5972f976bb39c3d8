// Where things are drawn. A box is [x, y, width, height], in CSS pixels of the viewport unless said otherwise.

const CELLS = 32;
// Fainter pixels than this are a shadow or a glow, which nobody means to click.
const SOLID_ALPHA = 24;

/** Inline, so that a face needs no stylesheet from the page that shows it. */
export function fillParent(node, style = {}) {
  Object.assign(node.style, { position: "absolute", left: 0, top: 0, width: "100%", height: "100%" }, style);
  return node;
}

export function boxOf(node) {
  const { x, y, width, height } = node.getBoundingClientRect();
  return [x, y, width, height];
}

/** The smallest box around all of them, or null if there are none. */
export function around(boxes) {
  if (!boxes.length) return null;
  const [left, top] = [0, 1].map((axis) => Math.min(...boxes.map((box) => box[axis])));
  const [right, bottom] = [0, 1].map((axis) => Math.max(...boxes.map((box) => box[axis] + box[axis + 2])));
  return [left, top, right - left, bottom - top];
}

/** Turns a box given in fractions of a frame into the frame's own units. */
export const within = ([left, top, across, down], [x, y, width, height]) => [
  left + x * across,
  top + y * down,
  width * across,
  height * down,
];

/** The RGBA bytes of a picture squeezed into a small square. */
export function thumbnail(source, side) {
  const context = new OffscreenCanvas(side, side).getContext("2d", { willReadFrequently: true });
  context.drawImage(source, 0, 0, side, side);
  return context.getImageData(0, 0, side, side).data;
}

/** Covers a square grid's marked cells with few boxes, in fractions of the grid. */
export function markedBoxes(side, isMarked) {
  const boxes = [];
  for (let row = 0; row < side; row++) {
    for (let column = 0; column < side; column++) {
      const first = column;
      while (column < side && isMarked(row * side + column)) column++;
      if (column === first) continue;
      const above = boxes.find(([x, y, width, height]) => x === first && width === column - first && y + height === row);
      if (above) above[3]++;
      else boxes.push([first, row, column - first, 1]);
    }
  }
  return boxes.map((box) => box.map((cells) => cells / side));
}

/** Where a picture is not transparent, in fractions of its size. */
export function solidBoxes(source) {
  const side = 2 * CELLS;
  const bytes = thumbnail(source, side);
  return markedBoxes(side, (cell) => bytes[4 * cell + 3] > SOLID_ALPHA);
}

/** Covers any number of boxes with a few that stay inside a frame, leaving room for movement. */
export function coarsen(boxes, frame) {
  const marks = new Uint8Array(CELLS * CELLS);
  const cellsOf = (box, axis) => {
    const cell = (position) => (CELLS * (position - frame[axis])) / frame[axis + 2];
    const ends = [Math.floor(cell(box[axis]) - 0.5), Math.ceil(cell(box[axis] + box[axis + 2]) + 0.5)];
    return ends.map((end) => Math.min(CELLS, Math.max(0, end)));
  };
  for (const box of boxes) {
    const [[left, right], [top, bottom]] = [cellsOf(box, 0), cellsOf(box, 1)];
    for (let row = top; row < bottom; row++) marks.fill(1, row * CELLS + left, row * CELLS + right);
  }
  return markedBoxes(CELLS, (cell) => marks[cell]).map((box) => {
    const [x, y, width, height] = within(frame, box);
    return [Math.floor(x), Math.floor(y), Math.ceil(x + width) - Math.floor(x), Math.ceil(y + height) - Math.floor(y)];
  });
}

/**
 * The point between the eyes and the head's width, from the box around both eyes or, failing that, the figure's.
 * @returns {{x: number, y: number, size: number}}
 */
export function headFrom(eyes, figure) {
  const [x, y, width, height] = eyes ?? within(figure, [0.35, 0.3, 0.3, 0]);
  return { x: x + width / 2, y: y + height / 2, size: 1.8 * width };
}
