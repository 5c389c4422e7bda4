// The capture and its look-ups. Rows are sorted by person and then by frame.
import { Vector3 } from "three";

/** Returns the last index in [low, high) whose key is at most `value`, or `low`. */
function lastAtMost(keys, value, low = 0, high = keys.length) {
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (keys[middle] <= value) low = middle;
    else high = middle;
  }
  return low;
}

export class Capture {
  constructor(facts, tables) {
    Object.assign(this, facts, tables);
    this.frames = this.time.length;
    this.start = this.time[0] ?? 0;
    this.end = (this.time.at(-1) ?? 0) + 1 / this.fps;
    this.rowsByFrame = Array.from(this.time, () => []);
    this.people = new Map();
    this.person.forEach((number, row) => {
      this.rowsByFrame[this.frame[row]].push(row);
      if (!this.people.has(number)) {
        const colour = this.colours.at((number - 1) % this.colours.length);
        this.people.set(number, { number, colour, height: this.height[row], first: row });
      }
      this.people.get(number).last = row;
    });
  }

  frameAt(time) {
    return lastAtMost(this.time, time + 1e-6);
  }

  /** The time at which a frame gives way to the next. */
  endOf(frame) {
    return this.time[frame + 1] ?? this.end;
  }

  rowsIn(frame) {
    return this.rowsByFrame[frame] ?? [];
  }

  /** A frame's rows in the order in which to paint them, so that near people cover far ones. */
  farToNear(frame) {
    return this.rowsIn(frame).toSorted((a, b) => this.distance(b) - this.distance(a));
  }

  personOf(row) {
    return this.people.get(this.person[row]);
  }

  /** The person's last row at or before a frame, or their first. */
  rowNear(person, frame) {
    return lastAtMost(this.frame, frame, person.first, person.last + 1);
  }

  rowOf(person, frame) {
    const row = this.rowNear(person, frame);
    return this.frame[row] === frame ? row : undefined;
  }

  /** Whether the next row is the same person one frame later in the same shot. */
  continues(row) {
    const frame = this.frame[row];
    return this.person[row + 1] === this.person[row] && this.frame[row + 1] === frame + 1 && this.sameShot(frame);
  }

  sameShot(frame) {
    return this.shot[frame + 1] === this.shot[frame];
  }

  /** Where a person is in the world, `blend` of the way to their next row. */
  rootAt(row, blend = 0, out = new Vector3()) {
    return between(this.root, row * 3, blend && this.continues(row) ? 3 : 0, blend, out);
  }

  jointAt(row, joint, blend = 0, out = new Vector3()) {
    const stride = this.joints.length * 3;
    between(this.pose, row * stride + joint * 3, blend && this.continues(row) ? stride : 0, blend, out);
    return out.add(this.rootAt(row, blend, scratch));
  }

  /** One vector of a table with three columns a frame, `blend` of the way to the next frame. */
  vectorAt(table, frame, blend = 0, out = new Vector3()) {
    return between(table, frame * 3, this.sameShot(frame) ? 3 : 0, blend, out);
  }

  seen(row, joint) {
    return this.observed[row * this.joints.length + joint] > 0;
  }

  /** The distance of a row's person from the camera. */
  distance(row) {
    return this.rootAt(row).distanceTo(this.vectorAt(this.cameraPosition, this.frame[row]));
  }
}

const scratch = new Vector3();

function between(table, at, stride, blend, out) {
  const mix = (i) => table[i] + (table[i + stride] - table[i]) * blend;
  return out.set(mix(at), mix(at + 1), mix(at + 2));
}
