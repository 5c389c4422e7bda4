// The solid shapes of a figure, and the joints that each hangs between.
import { LatheGeometry, SplineCurve, Vector2 } from "three";

/** The stature in metres of the figure that the radii below describe. */
export const STATURE = 1.7;

/**
 * Makes a smooth solid along Y with rounded ends, which has `radii` in metres `at` fractions of its bone.
 * `length` is the bone's usual length, `depth` its thickness over its width, and `caps` flatten the ends.
 */
function solid(length, at, radii, depth = 1, caps = [1, 1]) {
  const stations = at.map((fraction, i) => new Vector2(radii[i], fraction));
  const cap = ({ x, y }, reach) =>
    [1, 2, 3, 4, 5].map((step) => {
      const angle = (step * Math.PI) / 10;
      return new Vector2(x * Math.cos(angle), y + (reach * x * Math.sin(angle)) / length);
    });
  const side = new SplineCurve(stations).getPoints(stations.length * 2);
  const outline = [...cap(stations[0], -caps[0]).reverse(), ...side, ...cap(stations.at(-1), caps[1])];
  return new LatheGeometry(outline, 22).scale(1, 1, depth);
}

/** A band across the front of the head, which shows where it faces. */
function visor(at, radii) {
  const outline = at.map((fraction, i) => new Vector2(radii[i], fraction));
  return new LatheGeometry(outline, 14, -1.15, 2.3).scale(1, 1, 1.2);
}

const SHAPES = {
  belly: solid(0.25, [0, 0.3, 0.7, 1], [0.15, 0.146, 0.13, 0.13], 0.7, [0.62, 0.6]),
  chest: solid(0.24, [0, 0.3, 0.6, 0.8], [0.13, 0.142, 0.156, 0.155], 0.7, [0.6, 0.66]),
  neck: solid(0.18, [0.1, 0.45, 0.9], [0.056, 0.044, 0.044]),
  head: solid(0.13, [-0.42, -0.1, 0.2, 0.42], [0.061, 0.074, 0.079, 0.078], 1.2, [0.85, 0.97]),
  visor: visor([-0.1, -0.04, 0.1, 0.24, 0.32], [0.07, 0.079, 0.0825, 0.0825, 0.072]),
  collar: solid(0.18, [0, 0.45, 0.85], [0.045, 0.042, 0.038]),
  upperArm: solid(0.28, [0.07, 0.35, 0.7, 1], [0.052, 0.049, 0.042, 0.036]),
  forearm: solid(0.25, [0, 0.25, 0.65, 1], [0.036, 0.04, 0.031, 0.023]),
  hand: solid(0.25, [1.04, 1.2, 1.36], [0.023, 0.033, 0.028], 1, [1, 1.3]),
  thigh: solid(0.42, [0.02, 0.3, 0.7, 1], [0.074, 0.08, 0.064, 0.051]),
  shin: solid(0.41, [0, 0.28, 0.68, 1], [0.051, 0.056, 0.039, 0.031]),
  foot: solid(0.21, [0.1, 0.35, 0.65, 0.95], [0.038, 0.04, 0.03, 0.022], 1.25, [1, 1.5]).translate(0.016, 0, 0),
};

// From right to left, which as a part's X makes its Z point forwards.
const both = (part) => [`right_${part}`, `left_${part}`];
const trunk = [...both("hip"), ...both("shoulder")];
const head = { from: both("ear"), to: ["head_top"], across: both("ear"), seen: ["nose", "head_top", ...both("ear")] };

function limbs(side) {
  const of = (...parts) => parts.map((part) => `${side}_${part}`);
  const limb = (shape, from, to) => ({ shape, from: of(from), to: of(to), seen: of(to) });
  return [
    { shape: SHAPES.collar, from: ["neck"], to: of("shoulder"), seen: trunk },
    limb(SHAPES.upperArm, "shoulder", "elbow"),
    limb(SHAPES.forearm, "elbow", "wrist"),
    limb(SHAPES.hand, "elbow", "wrist"),
    limb(SHAPES.thigh, "hip", "knee"),
    limb(SHAPES.shin, "knee", "ankle"),
    { ...limb(SHAPES.foot, "heel", "big_toe"), across: of("heel", "ankle"), seen: of("ankle", "heel", "big_toe") },
  ];
}

/**
 * A part's Y runs from the mean of the joints `from` to the mean of `to`, and its X along the pair `across`.
 * It counts as seen if any joint in `seen` was. `shade` darkens it.
 */
export const PARTS = [
  { shape: SHAPES.belly, from: ["pelvis"], to: ["spine"], across: both("hip"), seen: trunk },
  { shape: SHAPES.chest, from: ["spine"], to: both("shoulder"), across: both("shoulder"), seen: trunk },
  { shape: SHAPES.neck, from: both("shoulder"), to: both("ear"), seen: trunk },
  { shape: SHAPES.head, ...head },
  { shape: SHAPES.visor, ...head, shade: 0.06 },
  ...limbs("left"),
  ...limbs("right"),
];
