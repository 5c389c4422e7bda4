// Draws everyone in a frame as solid figures: one instanced mesh a body part, whatever the number of people.
import {
  Color,
  Group,
  InstancedMesh,
  Matrix4,
  MeshStandardMaterial,
  ShaderMaterial,
  SphereGeometry,
  Vector3,
} from "three";
import { PARTS, STATURE } from "mannequin";

const INFERRED = new Color("#a3abb8");
// Enough of the person's colour stays in an inferred limb to tell whose it is.
const INFERRED_SHARE = 0.82;
// A joint that no part covers, as in a capture of a few joints, is a ball of this radius in metres.
const BALL_RADIUS = 0.05;
const ANY_DIRECTION = new Vector3(0.53, 0.84, 0.11);

const bubbleMaterial = new ShaderMaterial({
  transparent: true,
  depthTest: false, // a bubble smaller than its limb must still show
  vertexShader: `
    varying vec3 tint, facing, sight;
    void main() {
      vec4 point = modelViewMatrix * instanceMatrix * vec4(position, 1.0);
      tint = instanceColor;
      facing = normalMatrix * normal;
      sight = -point.xyz;
      gl_Position = projectionMatrix * point;
    }`,
  fragmentShader: `
    varying vec3 tint, facing, sight;
    void main() {
      float rim = 1.0 - abs(dot(normalize(facing), normalize(sight)));
      gl_FragColor = vec4(mix(tint, vec3(1.0), 0.35), 0.07 + 0.7 * rim * rim);
      #include <colorspace_fragment>
    }`,
});

export class Figures extends Group {
  constructor(capture) {
    super();
    this.capture = capture;
    const crowd = capture.rowsByFrame.reduce((most, rows) => Math.max(most, rows.length), 1);
    const skin = new MeshStandardMaterial({ roughness: 0.52 });
    const instanced = (shape, material, each) => {
      const mesh = new InstancedMesh(shape, material, crowd * Math.max(each, 1));
      mesh.setColorAt(0, INFERRED);
      this.add(Object.assign(mesh, { frustumCulled: false, castShadow: material === skin }));
      return mesh;
    };
    const indices = (names = []) => names.map((name) => capture.joints.indexOf(name));
    this.parts = PARTS.filter((part) => !indices([part.from, part.to, part.across ?? []].flat()).includes(-1)).map(
      (part) => ({
        from: indices(part.from),
        to: indices(part.to),
        across: indices(part.across),
        seen: indices(part.seen).filter((joint) => joint >= 0),
        shade: part.shade ?? 1,
        mesh: instanced(part.shape, skin, 1),
      }),
    );
    const covered = new Set(this.parts.flatMap((part) => [...part.from, ...part.to, ...part.seen]));
    this.loose = [...capture.joints.keys()].filter((joint) => !covered.has(joint));
    const sphere = new SphereGeometry(1, 20, 14);
    this.balls = instanced(sphere, skin, this.loose.length);
    this.bubbles = Object.assign(instanced(sphere, bubbleMaterial, capture.joints.length), { renderOrder: 4 });
    this.points = capture.joints.map(() => new Vector3());
  }

  update({ frame, blend, chosen, layers }) {
    const { capture, points } = this;
    for (const mesh of this.children) mesh.count = 0;
    for (const row of capture.rowsIn(frame)) {
      const person = capture.personOf(row);
      const size = person.height / STATURE || 1;
      const own = new Color(person.colour);
      const tint = (joints, shade = 1) =>
        colour
          .copy(own)
          .lerp(INFERRED, joints.some((joint) => capture.seen(row, joint)) ? 0 : INFERRED_SHARE)
          .multiplyScalar(shade);
      points.forEach((point, joint) => capture.jointAt(row, joint, blend, point));
      for (const part of this.parts) put(part.mesh, placement(part, points, size), tint(part.seen, part.shade));
      for (const joint of this.loose) put(this.balls, ball(points[joint], BALL_RADIUS), tint([joint]));
      if (layers.uncertainty && (!chosen || chosen === person)) {
        const radii = capture.jointUncertainty.subarray(row * points.length);
        points.forEach((point, joint) => put(this.bubbles, ball(point, radii[joint]), own));
      }
    }
    for (const mesh of this.children) {
      mesh.visible = mesh.count > 0;
      mesh.instanceMatrix.needsUpdate = mesh.instanceColor.needsUpdate = mesh.visible;
    }
  }
}

const [origin, x, y, z] = [0, 0, 0, 0].map(() => new Vector3());
const matrix = new Matrix4();
const colour = new Color();

function put(mesh, transform, tint) {
  mesh.setMatrixAt(mesh.count, transform);
  mesh.setColorAt(mesh.count++, tint);
}

function ball(centre, radius) {
  return matrix.makeScale(radius, radius, radius).setPosition(centre);
}

function mean(joints, points, out) {
  out.set(0, 0, 0);
  for (const joint of joints) out.add(points[joint]);
  return out.divideScalar(joints.length);
}

function placement({ from, to, across }, points, size) {
  mean(to, points, y).sub(mean(from, points, origin));
  if (across.length) x.subVectors(points[across[1]], points[across[0]]);
  else x.copy(ANY_DIRECTION);
  z.crossVectors(x, y).setLength(size);
  x.crossVectors(y, z).setLength(size);
  return matrix.makeBasis(x, y, z).setPosition(origin);
}
