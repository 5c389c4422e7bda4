// The floor with its one-metre grid, and the lights that cast shadows on it. Both follow what is being looked at.
import {
  DirectionalLight,
  Group,
  HemisphereLight,
  Mesh,
  PlaneGeometry,
  ShaderMaterial,
  ShadowMaterial,
  Vector3,
} from "three";

// High and from the left of the recording camera, so that shadows fall beside people in the default view.
const SUNWARDS = new Vector3(-0.35, -0.6, 1).normalize();
// The floor fades out at this many times the radius of the action.
const FLOOR_REACH = 3.2;

const gridMaterial = new ShaderMaterial({
  transparent: true,
  depthWrite: false,
  vertexShader: `
    varying vec2 place, spot;
    void main() {
      place = (modelMatrix * vec4(position, 1.0)).xy;
      spot = position.xy;
      gl_Position = projectionMatrix * modelViewMatrix * vec4(position, 1.0);
    }`,
  fragmentShader: `
    varying vec2 place, spot;
    float lines(float metres) {
      vec2 cell = place / metres, pixel = fwidth(cell);
      vec2 line = 1.0 - min(abs(fract(cell - 0.5) - 0.5) / pixel, 1.0);
      line *= 1.0 - smoothstep(0.04, 0.3, pixel); // lines closer than a few pixels would shimmer
      return max(line.x, line.y);
    }
    void main() {
      float light = 1.0 - smoothstep(0.0, 1.0, length(spot));
      vec3 ground = vec3(0.215, 0.25, 0.315) + 0.085 * lines(1.0) + 0.06 * lines(5.0);
      float grain = fract(dot(gl_FragCoord.xy, vec2(0.7549, 0.5698))) - 0.5; // hides the bands of a dark gradient
      gl_FragColor = vec4(ground + grain / 160.0, light);
    }`,
});

export class Floor extends Group {
  constructor() {
    super();
    const plane = new PlaneGeometry(2, 2, 8, 8);
    const shade = new ShadowMaterial({ color: "#05070c", opacity: 0.42, depthWrite: false });
    this.grid = Object.assign(new Mesh(plane, gridMaterial), { renderOrder: 1 });
    this.ground = new Group().add(
      this.grid,
      Object.assign(new Mesh(plane, shade), { renderOrder: 2, receiveShadow: true }),
    );
    this.sun = Object.assign(new DirectionalLight("#fff4e6", 2.0), { castShadow: true, target: this });
    this.sun.shadow.mapSize.set(2048, 2048);
    this.sun.shadow.radius = 3;
    const rim = Object.assign(new DirectionalLight("#b9d2ff", 1.1), { target: this });
    rim.position.set(0.8, 0.7, 0.35);
    this.sky = new HemisphereLight("#e4ecff", "#59637a", 1.6);
    this.add(this.ground, this.sun, rim, this.sky);
  }

  /** Centres the floor below a point, and sizes it for action within `radius` metres of it. */
  cover(centre, radius) {
    this.position.set(centre.x, centre.y, 0);
    this.sky.position.set(-centre.x, -centre.y, 1);
    this.ground.scale.setScalar(radius * FLOOR_REACH);
    const reach = radius * 2;
    this.sun.position.copy(SUNWARDS).multiplyScalar(2 * reach);
    const bounds = { left: -reach, right: reach, top: reach, bottom: -reach, near: 0, far: 4 * reach };
    Object.assign(this.sun.shadow.camera, bounds).updateProjectionMatrix();
  }
}
