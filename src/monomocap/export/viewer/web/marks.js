// Flat marks on the floor: trails, the range of each distance, and a ring around the chosen person.
import { BufferAttribute, BufferGeometry, Color, DoubleSide, Mesh, MeshBasicMaterial } from "three";

const TRAIL_SECONDS = 4;
// A trail takes a point this often, which is smooth at any frame rate.
const TRAIL_STEP_SECONDS = 0.08;
// Shorter moves than this many metres are sway, and would only scribble.
const TRAIL_STEP_METRES = 0.04;
const RING_RADIUS = 0.48;
const RING_SIDES = 48;
// Room for the trails of a few hundred people at once.
const MOST_VERTICES = 90000;

export class Marks extends Mesh {
  constructor(capture) {
    const geometry = new BufferGeometry()
      .setAttribute("position", new BufferAttribute(new Float32Array(MOST_VERTICES * 3), 3))
      .setAttribute("color", new BufferAttribute(new Float32Array(MOST_VERTICES * 4), 4));
    const look = { vertexColors: true, transparent: true, depthWrite: false, side: DoubleSide, forceSinglePass: true };
    super(geometry, new MeshBasicMaterial(look));
    Object.assign(this, { capture, frustumCulled: false, renderOrder: 3 });
  }

  update({ frame, blend, chosen, layers }, lens) {
    this.vertices = 0;
    for (const row of this.capture.rowsIn(frame)) {
      const person = this.capture.personOf(row);
      const root = this.capture.rootAt(row, blend);
      this.colour = new Color(person.colour);
      if (layers.trails) this.#trail(row, root);
      if (chosen ? person === chosen : layers.uncertainty)
        this.#range(root, lens.position, this.capture.distanceUncertainty[row]);
      if (person === chosen) this.#ring(root);
    }
    this.geometry.setDrawRange(0, this.vertices);
    for (const attribute of Object.values(this.geometry.attributes)) {
      attribute.clearUpdateRanges();
      attribute.addUpdateRange(0, this.vertices * attribute.itemSize);
      attribute.needsUpdate = this.vertices > 0;
    }
  }

  #trail(row, root) {
    const { capture } = this;
    const now = capture.time[capture.frame[row]];
    const every = Math.max(1, Math.round(TRAIL_STEP_SECONDS * capture.fps));
    const path = [{ x: root.x, y: root.y, width: 0.09, alpha: 0.6 }];
    while (capture.continues(--row)) {
      const life = 1 - (now - capture.time[capture.frame[row]]) / TRAIL_SECONDS;
      if (life <= 0) break;
      if (capture.frame[row] % every) continue;
      const { x, y } = capture.rootAt(row);
      const moved = Math.hypot(x - path.at(-1).x, y - path.at(-1).y) > TRAIL_STEP_METRES;
      if (moved) path.push({ x, y, width: 0.03 + 0.06 * life, alpha: 0.6 * life });
    }
    this.#ribbon(path);
  }

  /** An error bar along the line of sight. */
  #range(root, camera, radius) {
    const sight = root.clone().sub(camera).normalize();
    const at = (metres, width) => ({ x: root.x + sight.x * metres, y: root.y + sight.y * metres, width, alpha: 0.4 });
    this.#ribbon([at(-radius, 0.02), at(radius, 0.02)]);
    for (const end of [-1, 1]) this.#ribbon([at(end * radius, 0.2), at(end * (radius + 0.025), 0.2)]);
  }

  #ring({ x, y }) {
    const point = (_, side) => {
      const angle = (2 * Math.PI * side) / RING_SIDES;
      return { x: x + RING_RADIUS * Math.cos(angle), y: y + RING_RADIUS * Math.sin(angle), width: 0.03, alpha: 1 };
    };
    this.#ribbon(Array.from({ length: RING_SIDES + 2 }, point));
  }

  #ribbon(path) {
    const { position, color } = this.geometry.attributes;
    const corner = (index, side) => {
      const { x, y, width, alpha } = path[index];
      const [before, after] = [path[index - 1] ?? path[index], path[index + 1] ?? path[index]];
      const [dx, dy] = [after.x - before.x, after.y - before.y];
      const reach = (side * width) / 2 / (Math.hypot(dx, dy) || 1);
      position.setXYZ(this.vertices, x - dy * reach, y + dx * reach, 0.002);
      color.setXYZW(this.vertices++, this.colour.r, this.colour.g, this.colour.b, alpha);
    };
    for (let i = 1; i < path.length && this.vertices + 6 <= MOST_VERTICES; i++) {
      (corner(i - 1, -1), corner(i - 1, 1), corner(i, 1));
      (corner(i - 1, -1), corner(i, 1), corner(i, -1));
    }
  }
}
