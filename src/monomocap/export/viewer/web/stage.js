// The 3D view: puts the floor, the figures and the camera in one scene and renders it.
import { Scene, Vector2, WebGLRenderer } from "three";
import { Figures } from "figures";
import { Floor } from "floor";
import { Frustum } from "frustum";
import { Lens } from "lens";
import { Marks } from "marks";
import { INK, Surface, pickOn, pixelRatio, tag } from "surface";
import { Viewpoint } from "viewpoint";

export class Stage {
  /** Everyone's joints on the screen. */
  shown = [];

  constructor(player, section, footage) {
    const [backdrop, canvas, labels] = section.querySelectorAll("canvas");
    const { capture } = player;
    const redraw = () => player.redraw();
    Object.assign(this, { capture, footage });
    this.renderer = new WebGLRenderer({ canvas, antialias: true, alpha: true });
    this.renderer.shadowMap.enabled = true;
    this.backdrop = new Surface(backdrop, redraw);
    this.labels = new Surface(labels, redraw);
    this.viewpoint = new Viewpoint(capture, canvas, redraw);
    [this.floor, this.figures, this.marks, this.frustum] = [
      new Floor(),
      new Figures(capture),
      new Marks(capture),
      new Frustum(),
    ];
    this.scene = new Scene().add(this.floor, this.figures, this.marks, this.frustum);
    pickOn(canvas, () => this.shown, player);
    canvas.addEventListener("webglcontextrestored", redraw);
  }

  paint(player) {
    const { width, height } = this.labels;
    if (!width || !height) return;
    const { renderer, viewpoint } = this;
    if (!renderer.getSize(new Vector2()).equals({ x: width, y: height }) || renderer.getPixelRatio() !== pixelRatio()) {
      renderer.setDrawingBufferSize(width, height, pixelRatio());
    }
    // In the camera's view the figures stand in the footage, so they show the very frame that it does.
    const picture = player.view === "camera" ? this.footage.picture : null;
    const state = { ...player, frame: picture?.frame ?? player.frame, blend: picture ? 0 : player.blend };
    this.backdrop.canvas.style.visibility = picture ? "visible" : "hidden";
    if (picture) this.backdrop.clear().drawImage(picture.element, ...this.backdrop.fit(this.capture.imageSize).box);
    this.floor.grid.visible = !picture;
    const lens = new Lens(this.capture, state.frame, state.blend);
    viewpoint.update(state, lens, width / height);
    this.floor.cover(viewpoint.focus, viewpoint.radius);
    this.figures.update(state);
    this.marks.update(state, lens);
    this.frustum.update(lens);
    this.frustum.visible = player.view !== "camera";
    renderer.render(this.scene, viewpoint.camera);
    this.#label(state);
  }

  #label({ frame, blend, view, chosen }) {
    const { capture, labels } = this;
    const onScreen = (point) => {
      const { x, y, z } = point.project(this.viewpoint.camera);
      return Math.abs(z) < 1 ? [((1 + x) * labels.width) / 2, ((1 - y) * labels.height) / 2] : null;
    };
    this.shown = capture.farToNear(frame).map((row) => ({
      person: capture.personOf(row),
      points: capture.joints.map((_, joint) => onScreen(capture.jointAt(row, joint, blend))),
    }));
    const pen = labels.clear();
    if (view === "camera") {
      pen.rect(0, 0, labels.width, labels.height);
      pen.rect(...labels.fit(capture.imageSize).box);
      pen.fillStyle = `${INK.dark}90`;
      pen.fill("evenodd");
    }
    for (const figure of this.shown) tag(pen, figure, chosen);
  }
}
