// The recording camera as a small pyramid, with a line down to the floor.
import {
  BufferAttribute,
  BufferGeometry,
  DoubleSide,
  Group,
  LineBasicMaterial,
  LineSegments,
  Mesh,
  MeshBasicMaterial,
} from "three";

// The length in metres of the pyramid's edges, whatever the zoom.
const EDGE = 0.5;
// Points: the centre, the image's corners from its top left, the floor below, and a roof that marks the image's top.
const LINES = [0, 1, 0, 2, 0, 3, 0, 4, 1, 2, 2, 3, 3, 4, 4, 1, 0, 5];
const FACES = [1, 2, 3, 1, 3, 4, 6, 7, 8, 6, 7, 8, 6, 7, 8];

export class Frustum extends Group {
  constructor() {
    super();
    this.points = new BufferAttribute(new Float32Array(9 * 3), 3);
    const shape = (indices) => new BufferGeometry().setAttribute("position", this.points).setIndex(indices);
    const look = { color: "#c5d2e8", transparent: true, depthWrite: false };
    this.add(
      new LineSegments(shape(LINES), new LineBasicMaterial({ ...look, opacity: 0.6 })),
      new Mesh(shape(FACES), new MeshBasicMaterial({ ...look, opacity: 0.13, side: DoubleSide })),
    );
    for (const child of this.children) Object.assign(child, { frustumCulled: false, renderOrder: 4 });
  }

  update(lens) {
    const depth = EDGE / lens.pointAt(0, 0, 1).distanceTo(lens.position);
    const at = ([x, y]) => lens.pointAt(x * lens.width, y * lens.height, depth);
    const corners = [
      [0, 0],
      [1, 0],
      [1, 1],
      [0, 1],
    ].map(at);
    const roof = [
      [0.38, -0.04],
      [0.62, -0.04],
      [0.5, -0.2],
    ].map(at);
    [lens.position, ...corners, lens.position.clone().setZ(0), ...roof].forEach((point, i) =>
      this.points.setXYZ(i, ...point),
    );
    this.points.needsUpdate = true;
  }
}
