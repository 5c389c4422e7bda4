// The recording camera in one frame, in OpenCV's axes and its ordinary or fisheye lens model.
import { Quaternion, Vector3 } from "three";

function throughOrdinary(x, y, [k1, k2, p1, p2, k3 = 0, k4 = 0, k5 = 0, k6 = 0, s1 = 0, s2 = 0, s3 = 0, s4 = 0]) {
  const r2 = x * x + y * y;
  const radial = (1 + r2 * (k1 + r2 * (k2 + r2 * k3))) / (1 + r2 * (k4 + r2 * (k5 + r2 * k6)));
  const u = x * radial + 2 * p1 * x * y + p2 * (r2 + 2 * x * x) + r2 * (s1 + r2 * s2);
  const v = y * radial + 2 * p2 * x * y + p1 * (r2 + 2 * y * y) + r2 * (s3 + r2 * s4);
  return [u, v];
}

function throughFisheye(x, y, [k1, k2, k3, k4]) {
  const slope = Math.hypot(x, y);
  const angle = Math.atan(slope);
  const a2 = angle * angle;
  const radial = slope ? (angle * (1 + a2 * (k1 + a2 * (k2 + a2 * (k3 + a2 * k4))))) / slope : 1;
  return [x * radial, y * radial];
}

export class Lens {
  constructor(capture, frame, blend = 0) {
    const turn = (index) => new Quaternion().fromArray(capture.cameraTurn, index * 4).normalize();
    this.position = capture.vectorAt(capture.cameraPosition, frame, blend);
    this.toWorld = capture.sameShot(frame) ? turn(frame).slerp(turn(frame + 1), blend) : turn(frame);
    this.toCamera = this.toWorld.clone().invert();
    [this.fx, this.skew, this.cx, , this.fy, this.cy] = capture.intrinsics.subarray(frame * 6, frame * 6 + 6);
    [this.width, this.height] = capture.imageSize;
    this.distortion = capture.distortion;
    this.fisheye = capture.lens?.model === "fisheye";
    this.widestSlope = capture.lens?.widestSlope;
  }

  /** Returns the [x, y] pixel of a world point, or null if it cannot be in the picture. */
  project(point) {
    const local = point.clone().sub(this.position).applyQuaternion(this.toCamera);
    const [x, y] = [local.x / local.z, local.y / local.z];
    if (!(local.z > 0) || Math.hypot(x, y) > this.widestSlope) return null;
    const [u, v] = (this.fisheye ? throughFisheye : throughOrdinary)(x, y, this.distortion);
    return [this.fx * u + this.skew * v + this.cx, this.fy * v + this.cy];
  }

  /** Returns the world point `depth` metres ahead at a pixel, distortion aside. */
  pointAt(x, y, depth) {
    const ray = new Vector3((x - this.cx) / this.fx, (y - this.cy) / this.fy, 1);
    return ray.multiplyScalar(depth).applyQuaternion(this.toWorld).add(this.position);
  }
}
