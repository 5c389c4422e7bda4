// The solid shapes of a figure, and the joints that each hangs between.
import { LatheGeometry, SplineCurve, Vector2 } from "three";

/** The stature in metres of the figure that the radii below describe. */
export const STATURE = 1.7;

/**
 * Turns [fraction of the bone, radius in metres] stations into a smooth solid along Y with rounded ends.
 * `length` is the bone's usual length, `depth` its thickness over its width, and `caps` flatten the ends.
 */
function solid(length, stations, { depth = 1, caps = [1, 1], sides = 18 } = {}) {
  const cap = ([at, radius], reach, angle) =>
    new Vector2(radius * Math.cos(angle), at + (reach * radius * Math.sin(angle)) / length);
  const angles = [1, 2, 3, 4, 5].map((i) => (i * Math.PI) / 10);
  const outline = [
    ...angles.map((angle) => cap(stations[0], -caps[0], angle)).reverse(),
    ...new SplineCurve(stations.map(([at, radius]) => new Vector2(radius, at))).getPoints(stations.length * 2),
    ...angles.map((angle) => cap(stations.at(-1), caps[1], angle)),
  ];
  return new LatheGeometry(outline, sides).scale(1, 1, depth);
}

/** A band across the front of the head, which shows where it faces. */
function visor() {
  const outline = [[0.07, -0.1], [0.079, -0.04], [0.0825, 0.1], [0.0825, 0.24], [0.072, 0.32]];
  return new LatheGeometry(outline.map((point) => new Vector2(...point)), 14, -1.15, 2.3).scale(1, 1, 1.2);
}

const both = (part) => [`left_${part}`, `right_${part}`];
// Local X points to the person's left, so that Z points forwards.
const leftwards = (part) => both(part).reverse();
const head = { from: both("ear"), to: ["head_top"], across: leftwards("ear"), seen: ["nose", "head_top", ...both("ear")] };
const trunk = [...both("hip"), ...both("shoulder")];

function limbs(side) {
  const [shoulder, elbow, wrist, hip, knee, ankle, heel, toe] =
    ["shoulder", "elbow", "wrist", "hip", "knee", "ankle", "heel", "big_toe"].map((part) => `${side}_${part}`);
  const limb = (from, to, shape) => ({ from: [from], to: [to], seen: [to], shape });
  const foot = solid(0.21, [[0.1, 0.038], [0.35, 0.04], [0.65, 0.03], [0.95, 0.022]], { depth: 1.25, caps: [1, 1.5] });
  return [
    { ...limb("neck", shoulder, solid(0.18, [[0, 0.035], [0.5, 0.044], [0.92, 0.048]])), seen: trunk },
    limb(shoulder, elbow, solid(0.28, [[0.02, 0.053], [0.35, 0.049], [0.7, 0.042], [1, 0.036]])),
    limb(elbow, wrist, solid(0.25, [[0, 0.036], [0.25, 0.04], [0.65, 0.031], [1, 0.023]])),
    limb(elbow, wrist, solid(0.25, [[1.04, 0.023], [1.2, 0.033], [1.36, 0.028]], { caps: [1, 1.3] })),
    limb(hip, knee, solid(0.42, [[0.04, 0.078], [0.3, 0.079], [0.7, 0.064], [1, 0.051]])),
    limb(knee, ankle, solid(0.41, [[0, 0.051], [0.28, 0.056], [0.68, 0.039], [1, 0.031]])),
    { from: [heel], to: [toe], across: [heel, ankle], seen: [ankle, heel, toe], shape: foot.translate(0.016, 0, 0) },
  ];
}

/**
 * A part's Y runs from the mean of the joints `from` to the mean of `to`, and its X along the pair `across`.
 * It counts as seen if any joint in `seen` was. `shade` darkens it.
 */
export const PARTS = [
  {
    from: ["pelvis"], to: ["spine"], across: leftwards("hip"), seen: trunk,
    shape: solid(0.25, [[0, 0.155], [0.3, 0.148], [0.7, 0.13], [1, 0.13]], { depth: 0.7, caps: [0.62, 0.6], sides: 28 }),
  },
  {
    from: ["spine"], to: both("shoulder"), across: leftwards("shoulder"), seen: trunk,
    shape: solid(0.24, [[0, 0.13], [0.3, 0.142], [0.6, 0.156], [0.82, 0.157]], { depth: 0.7, caps: [0.6, 0.55], sides: 28 }),
  },
  { from: both("shoulder"), to: both("ear"), seen: trunk, shape: solid(0.18, [[0.1, 0.056], [0.45, 0.044], [0.9, 0.044]]) },
  { ...head, shape: solid(0.13, [[-0.42, 0.061], [-0.1, 0.074], [0.2, 0.079], [0.42, 0.078]], { depth: 1.2, caps: [0.85, 0.97], sides: 28 }) },
  { ...head, shape: visor(), shade: 0.06 },
  ...limbs("left"),
  ...limbs("right"),
];
