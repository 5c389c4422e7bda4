// Where the 3D view looks from: an orbit, the recording camera, or above. `staging.py` chooses the framing.
import { MOUSE, OrbitControls, PerspectiveCamera, Quaternion, TOUCH, Vector3 } from "three";

const OPENCV_TO_THREE = new Quaternion(1, 0, 0, 0);
// From above, a narrow lens reads like a plan.
const TOP_SLOPE = 0.22;
// The half height and half width in metres of the view of a chosen person.
const CLOSE_UP = 1.9;
// The time constant of a change of subject.
const GLIDE_MS = 160;
const [NEAR, FAR] = [0.1, 3000];

export class Viewpoint {
  /** The point that the view follows. Dragging and zooming are relative to it. */
  focus = new Vector3();
  /** How far the view lags behind its subject, and the logarithm of the zoom still to come. */
  #lag = new Vector3();
  #zoom = 0;
  #last = {};

  constructor(capture, canvas, redraw) {
    Object.assign(this, { capture, redraw });
    this.camera = new PerspectiveCamera(30, 1, NEAR, FAR);
    this.camera.up.set(0, 0, 1);
    this.controls = Object.assign(new OrbitControls(this.camera, canvas), { minDistance: 1, maxDistance: FAR / 3 });
    this.controls.addEventListener("change", () => this.updating || redraw());
  }

  /** Goes back to the default framing at the next update. */
  reset() {
    this.#last = {};
  }

  update({ view, frame, blend, chosen }, lens, aspect) {
    const { capture, camera, controls } = this;
    const shot = capture.shots[capture.shot[frame]];
    const row = chosen ? capture.rowOf(chosen, frame) : undefined;
    const subject = row === undefined ? null : chosen;
    const goal = subject ? this.#steadyRoot(row, blend) : capture.vectorAt(capture.target, frame, blend);
    const [halfWidth, halfHeight] = view === "top" ? [shot.radius, shot.radius] : shot.halfSize;
    const half = Math.max(halfHeight, halfWidth / aspect);
    const offset = view === "top" ? new Vector3(0, -1e-3, shot.radius / TOP_SLOPE) : new Vector3(...shot.eye);
    const closeness = subject ? Math.min(0, Math.log(((view === "top" ? 2 : 1) * CLOSE_UP) / half)) : 0;
    const now = performance.now();
    const last = this.#last;
    this.#last = { view, shot, subject, closeness, now };
    this.radius = shot.radius;
    controls.enabled = view !== "camera";
    if (view === "camera") {
      this.focus.copy(capture.vectorAt(capture.target, frame, blend));
      return this.#lookThrough(lens, aspect);
    }

    if (view !== last.view || shot !== last.shot) {
      this.#start(view, goal, offset.clone().multiplyScalar(Math.exp(closeness)));
    } else if (subject !== last.subject) {
      this.#lag.subVectors(this.focus, goal);
      this.#zoom += closeness - last.closeness;
    } else {
      this.#last.closeness = last.closeness;
    }
    this.#glide(goal, subject === last.subject ? 1 - Math.exp((last.now - now) / GLIDE_MS) || 0 : 0);
    Object.assign(camera, {
      aspect,
      fov: (360 / Math.PI) * Math.atan(half / offset.length()),
    }).updateProjectionMatrix();
    this.updating = true;
    controls.update();
    this.updating = false;
  }

  #start(view, goal, offset) {
    const top = view === "top";
    this.controls.mouseButtons.LEFT = top ? MOUSE.PAN : MOUSE.ROTATE;
    this.controls.touches.ONE = top ? TOUCH.PAN : TOUCH.ROTATE;
    Object.assign(this.controls, { enableRotate: !top, maxPolarAngle: Math.PI / 2 });
    this.controls.target.copy(this.focus.copy(goal));
    this.camera.position.addVectors(goal, offset);
    this.#lag.set(0, 0, 0);
    this.#zoom = 0;
  }

  #glide(goal, share) {
    const { position } = this.camera;
    const { target } = this.controls;
    const shift = goal
      .clone()
      .add(this.#lag.multiplyScalar(1 - share))
      .sub(this.focus);
    position
      .sub(target)
      .multiplyScalar(Math.exp(this.#zoom * share))
      .add(target.add(shift));
    this.focus.add(shift);
    this.#zoom *= 1 - share;
    if (this.#lag.length() + Math.abs(this.#zoom) > 2e-3) this.redraw();
  }

  /** A person's place averaged over about a stride, so that the view does not bob with them. */
  #steadyRoot(row, blend) {
    const { capture } = this;
    const sum = new Vector3();
    const reach = Math.ceil(capture.fps / 2);
    for (const way of [-1, 1]) {
      for (let i = 0, at = row; i < reach; i++) {
        sum.add(capture.rootAt(at, blend));
        if (capture.continues(way > 0 ? at : at - 1)) at += way;
      }
    }
    return sum.divideScalar(2 * reach);
  }

  /** Takes the recording camera's place, with its whole image inside the view. */
  #lookThrough(lens, aspect) {
    const { camera } = this;
    camera.position.copy(lens.position);
    camera.quaternion.multiplyQuaternions(lens.toWorld, OPENCV_TO_THREE);
    const height = Math.max(lens.height, lens.width / aspect);
    const x = (side) => (NEAR * ((lens.width + side * height * aspect) / 2 - lens.cx)) / lens.fx;
    const y = (side) => (NEAR * (lens.cy - (lens.height + side * height) / 2)) / lens.fy;
    camera.projectionMatrix.makePerspective(x(-1), x(1), y(-1), y(1), NEAR, FAR);
  }
}
