// The timeline: a bar for each person's presence, cuts between shots, and scrubbing.
import { INK, Surface, font } from "surface";
import { clock } from "text";

const RULER_HEIGHT = 16;
// Up to this many people get a lane each; more share lanes, one after another.
const OWN_LANES = 10;
// Thinner lanes than this many would not show.
const MOST_LANES = 20;
const TICK_SECONDS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 14400];
const TICK_SPACING = 70;

/** Returns the stretches in which someone is present, as {person, lane, from, to}, and the number of lanes. */
function presence(capture) {
  const busyUntil = [];
  const bars = [];
  const people = [...capture.people.values()].sort((a, b) => capture.frame[a.first] - capture.frame[b.first]);
  for (const person of people) {
    let lane = people.length > OWN_LANES ? busyUntil.findIndex((frame) => frame < capture.frame[person.first]) : -1;
    if (lane < 0) lane = busyUntil.length;
    busyUntil[lane] = capture.frame[person.last];
    for (let row = person.first, first = row; row <= person.last; row++) {
      if (capture.continues(row)) continue;
      bars.push({
        person,
        lane: lane % MOST_LANES,
        from: capture.time[capture.frame[first]],
        to: capture.endOf(capture.frame[row]),
      });
      first = row + 1;
    }
  }
  return { bars, lanes: Math.max(1, Math.min(busyUntil.length, MOST_LANES)) };
}

export class Timeline {
  #stale = true;

  constructor(player, element) {
    const { capture } = player;
    Object.assign(this, { capture, element, playhead: element.querySelector("i") }, presence(capture));
    this.surface = new Surface(element.querySelector("canvas"), () => ((this.#stale = true), player.redraw()));
    Object.assign(element, { ariaValueMin: capture.start, ariaValueMax: capture.end });
    const scrub = ({ clientX }) => {
      const { left, width } = element.getBoundingClientRect();
      player.seek(capture.start + ((clientX - left) / width) * (capture.end - capture.start));
    };
    let resume = false;
    element.addEventListener("pointerdown", (event) => {
      element.setPointerCapture(event.pointerId);
      resume = player.playing;
      player.play(false);
      scrub(event);
    });
    element.addEventListener("pointermove", (event) => element.hasPointerCapture(event.pointerId) && scrub(event));
    element.addEventListener("lostpointercapture", () => resume && player.play(true));
  }

  #share(time) {
    return (time - this.capture.start) / (this.capture.end - this.capture.start);
  }

  paint({ time, chosen }) {
    this.playhead.style.left = `${100 * this.#share(time)}%`;
    Object.assign(this.element, { ariaValueNow: time.toFixed(2), ariaValueText: clock(time, 2) });
    if (!this.#stale && chosen === this.chosen) return;
    [this.#stale, this.chosen] = [false, chosen];
    const pen = this.surface.clear();
    const x = (seconds) => this.#share(seconds) * this.surface.width;
    const height = this.surface.height - RULER_HEIGHT;
    this.#ruler(pen, x, height);
    const pitch = Math.min((height - 4) / this.lanes, 11);
    const thickness = Math.max(pitch * 0.6, 1);
    for (const { person, lane, from, to } of this.bars) {
      const y = height / 2 + (lane + 0.5 - this.lanes / 2) * pitch;
      Object.assign(pen, {
        fillStyle: person.colour,
        globalAlpha: chosen && chosen !== person ? 0.25 : 0.9,
      }).beginPath();
      pen.roundRect(x(from), y - thickness / 2, Math.max(x(to) - x(from), 1), thickness, thickness / 2);
      pen.fill();
    }
  }

  #ruler(pen, x, height) {
    const { capture, surface } = this;
    const step =
      TICK_SECONDS.find((seconds) => x(capture.start + seconds) >= TICK_SPACING) ?? capture.end - capture.start;
    pen.font = font(10);
    for (let tick = Math.ceil(capture.start / step); tick * step < capture.end; tick++) {
      const [at, label] = [x(tick * step), clock(tick * step, step < 1 ? 1 : 0)];
      const half = pen.measureText(label).width / 2;
      Object.assign(pen, { fillStyle: INK.line }).fillRect(Math.round(at), 0, 1, height);
      Object.assign(pen, { fillStyle: INK.muted }).fillText(
        label,
        Math.min(Math.max(at - half, 0), surface.width - 2 * half),
        height + 10,
      );
    }
    for (let frame = 0; frame < capture.frames - 1; frame++) {
      if (!capture.sameShot(frame)) pen.fillRect(x(capture.endOf(frame)) - 0.5, 0, 1, height);
    }
  }
}
