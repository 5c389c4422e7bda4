// A sharp 2D canvas that keeps its element's size, and the name tags and picking that both views share.

export const INK = { text: "#e9edf4", muted: "#8f9bad", line: "#ffffff1a", dark: "#0d1015" };
const FAMILY = getComputedStyle(document.documentElement).fontFamily;
// More device pixels than this to a CSS pixel cost time and cannot be seen.
export const pixelRatio = () => Math.min(devicePixelRatio, 2);
export const font = (size, weight = 400) => `${weight} ${size}px ${FAMILY}`;
// A click this many pixels from a joint still chooses its person; a longer drag is no click.
const REACH = 28;
const DRAG = 5;

export class Surface {
  width = 0;
  height = 0;

  constructor(canvas, onResize) {
    this.canvas = canvas;
    this.pen = canvas.getContext("2d");
    new ResizeObserver(([{ contentRect }]) => {
      [this.width, this.height] = [contentRect.width, contentRect.height];
      onResize();
    }).observe(canvas);
  }

  /** Returns the context, blank and measured in CSS pixels. */
  clear() {
    const { canvas, pen } = this;
    const [width, height] = [this.width, this.height].map((size) => Math.round(size * pixelRatio()));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    pen.reset();
    pen.scale(pixelRatio(), pixelRatio());
    return Object.assign(pen, { lineCap: "round", lineJoin: "round", textBaseline: "middle" });
  }

  /** Returns the place of an image that is as large as fits, and centred. */
  fit([width, height]) {
    const scale = Math.min(this.width / width, this.height / height);
    const [left, top] = [(this.width - width * scale) / 2, (this.height - height * scale) / 2];
    return { scale, left, top, box: [left, top, width * scale, height * scale] };
  }
}

/** Draws a person's number above their [x, y] points, of which some may be null. */
export function tag(pen, { person, points }, chosen) {
  const known = points.filter(Boolean);
  if (!known.length) return;
  const [top, bottom] = [Math.min, Math.max].map((pick) => pick(...known.map(([, y]) => y)));
  // The highest joints count most, but the tag would jump if it sat on the single highest.
  const sum = (value) => known.reduce((total, [x, y]) => total + value(x) * (bottom + 1 - y) ** 4, 0);
  const x = sum((x) => x) / sum(() => 1);
  const y = top > 0 ? Math.max(top - 17, 10) : top - 17;
  Object.assign(pen, {
    font: font(11, 600),
    textAlign: "center",
    fillStyle: person === chosen ? person.colour : "#0d1015c0",
  });
  const width = Math.max(18, pen.measureText(person.number).width + 10);
  pen.beginPath();
  pen.roundRect(x - width / 2, y - 9, width, 18, 9);
  pen.fill();
  pen.fillStyle = person === chosen ? INK.dark : person.colour;
  pen.fillText(person.number, x, y + 0.5);
}

/** Lets a click on an element choose the nearest of the figures that `shown()` returns. */
export function pickOn(element, shown, player) {
  const nearest = ({ offsetX, offsetY }) => {
    let [best, least] = [null, REACH];
    for (const { person, points } of shown()) {
      for (const [x, y] of points.filter(Boolean)) {
        const distance = Math.hypot(x - offsetX, y - offsetY);
        if (distance < least) [best, least] = [person, distance];
      }
    }
    return best;
  };
  let pressed;
  element.addEventListener("pointerdown", (event) => (pressed = event));
  element.addEventListener("pointermove", (event) => (element.style.cursor = nearest(event) ? "pointer" : ""));
  element.addEventListener("click", (event) => {
    if (Math.hypot(event.x - pressed.x, event.y - pressed.y) < DRAG) player.choose(nearest(event));
  });
}
