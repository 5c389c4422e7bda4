// One small chart of a chosen person's measurement around the current time, with a line for each side.
import { INK, Surface, font } from "surface";
import { element, fixed, write } from "text";

// A few strides: long enough to see a rhythm, short enough to see its shape.
const WINDOW_SECONDS = 6;
const MARGIN = { left: 22, y: 6 };

export class Plot {
  constructor(player, { title, unit, digits, leastRange, lines }) {
    const { capture } = player;
    Object.assign(this, { capture, unit, digits, leastRange });
    this.lines = lines.map(({ side, table }) => ({ side, values: capture[table], readout: element("b") }));
    const canvas = element("canvas");
    const caption = element(
      "figcaption",
      {},
      element("span", { title }, title),
      ...this.lines.map((line) => line.readout),
    );
    this.element = element("figure", { className: "plot" }, caption, element("div", {}, canvas));
    this.surface = new Surface(canvas, () => player.redraw());
  }

  /** The range of a person's values over their whole stay, so that the axis holds still while playing. */
  #range(person) {
    let [low, high] = [Infinity, -Infinity];
    for (let row = person.first; row <= person.last; row++) {
      for (const line of this.lines) {
        const value = line.values[row];
        if (value < low) low = value;
        if (value > high) high = value;
      }
    }
    return [low, Math.max(high, low + this.leastRange)];
  }

  paint({ chosen, time, frame }) {
    const { capture, surface } = this;
    if (chosen !== this.person) [this.person, this.range] = [chosen, this.#range(chosen)];
    const [low, high] = this.range;
    const span = Math.min(WINDOW_SECONDS, capture.end - capture.start);
    const from = Math.min(Math.max(time - span / 2, capture.start), capture.end - span);
    const x = (seconds) => MARGIN.left + ((seconds - from) / span) * (surface.width - MARGIN.left - 3);
    const y = (value) => MARGIN.y + ((high - value) / (high - low)) * (surface.height - 2 * MARGIN.y);
    const pen = surface.clear();
    Object.assign(pen, { font: font(9), textAlign: "right", lineWidth: 1.4 });
    for (const value of this.range) {
      Object.assign(pen, { fillStyle: INK.muted }).fillText(fixed(value, this.digits), MARGIN.left - 4, y(value));
      Object.assign(pen, { fillStyle: INK.line }).fillRect(MARGIN.left, y(value), surface.width, 1);
    }
    pen.fillRect(x(time) - 0.5, 0, 1, surface.height);

    const [first, last] = [from, from + span].map((seconds) => capture.rowNear(chosen, capture.frameAt(seconds)));
    const current = capture.rowOf(chosen, frame);
    this.lines.forEach((line, index) => {
      pen.strokeStyle = pen.fillStyle = index ? `${INK.text}c0` : chosen.colour;
      pen.beginPath();
      for (let row = first, joined = false; row <= last; row++) {
        const [seconds, value] = [capture.time[capture.frame[row]], line.values[row]];
        const drawn = seconds >= from && Number.isFinite(value);
        if (drawn) pen[joined ? "lineTo" : "moveTo"](x(seconds), y(value));
        joined = drawn && capture.continues(row);
      }
      pen.stroke();
      const value = line.values[current];
      pen.beginPath();
      pen.arc(x(capture.time[frame]), y(value), 2.5, 0, 2 * Math.PI);
      pen.fill();
      write(line.readout, `${line.side} ${fixed(value, this.digits)}${Number.isFinite(value) ? this.unit : ""}`);
    });
  }
}
