// The camera's view: the skeletons over the source video, or over a grid on the floor if there is none.
import { Vector3 } from "three";
import { Lens } from "lens";
import { INK, Surface, pickOn, tag } from "surface";
import { Video } from "video";

// Metres of floor drawn on each side of the action.
const GRID_REACH = 8;

export class Footage {
  /** Everyone's joints on the screen. */
  shown = [];
  /** The video, while it is being shown. */
  picture = null;

  constructor(player, card) {
    const { capture } = player;
    const find = (selector) => card.querySelector(selector);
    Object.assign(this, { capture, element: find("video"), buttons: card.querySelectorAll("button") });
    this.surface = new Surface(find("canvas"), () => player.redraw());
    card.style.setProperty("--aspect", capture.imageSize.join("/"));
    pickOn(find("canvas"), () => this.shown, player);
    const explain = (text) => Object.assign(find("#footage-note"), { hidden: !text, textContent: text });
    const failed = () => {
      explain(
        capture.video.url
          ? `The footage needs ${decodeURIComponent(capture.video.url)} beside this page, and a browser that can play it.`
          : "This browser cannot play the footage.",
      );
      player.redraw();
    };
    if (capture.video) this.video = new Video(player, this.element, failed);
  }

  paint(player) {
    const { capture, surface, video } = this;
    video?.follow(player);
    const pixels = Boolean(video?.ready && player.layers.video);
    this.picture = pixels ? video : null;
    this.element.hidden = !pixels;
    for (const button of this.buttons) button.hidden = !video?.ready;

    const frame = pixels ? video.frame : player.frame;
    const lens = new Lens(capture, frame);
    const { scale, left, top, box } = surface.fit(capture.imageSize);
    const onScreen = (point) => {
      const pixel = lens.project(point);
      return pixel && [left + pixel[0] * scale, top + pixel[1] * scale];
    };
    const pen = surface.clear();
    pen.rect(...box);
    pen.clip();
    if (!pixels) this.#grid(pen, box, onScreen, capture.vectorAt(capture.target, frame).round());
    this.shown = capture.farToNear(frame).map((row) => ({
      row,
      person: capture.personOf(row),
      points: capture.joints.map((_, joint) => onScreen(capture.jointAt(row, joint))),
    }));
    if (pixels && !player.layers.skeletons) return;
    for (const figure of this.shown) this.#skeleton(pen, figure, player.chosen);
    for (const figure of this.shown) tag(pen, figure, player.chosen);
  }

  #grid(pen, box, onScreen, centre) {
    Object.assign(pen, { fillStyle: "#1a202b", strokeStyle: INK.line }).fillRect(...box);
    pen.beginPath();
    const at = (x, y) => onScreen(new Vector3(centre.x + x, centre.y + y, 0));
    for (let x = -GRID_REACH; x <= GRID_REACH; x++) {
      for (let y = -GRID_REACH; y < GRID_REACH; y++) {
        line(pen, at(x, y), at(x, y + 1));
        line(pen, at(y, x), at(y + 1, x));
      }
    }
    pen.stroke();
  }

  #skeleton(pen, { row, person, points }, chosen) {
    const { capture } = this;
    const heights = points.filter(Boolean).map(([, y]) => y);
    const width = Math.min(Math.max((Math.max(...heights) - Math.min(...heights)) / 55, 1.2), 3);
    pen.save();
    pen.globalAlpha = chosen && chosen !== person ? 0.55 : 1;
    for (const seen of [false, true]) {
      pen.beginPath();
      for (const [from, to, witness] of capture.bones)
        if (capture.seen(row, witness) === seen) line(pen, points[from], points[to]);
      pen.setLineDash(seen ? [] : [width, 2 * width]);
      Object.assign(pen, { strokeStyle: `${INK.dark}70`, lineWidth: width + 1.5 }).stroke();
      Object.assign(pen, { strokeStyle: person.colour, lineWidth: seen ? width : 0.7 * width }).stroke();
      pen.beginPath();
      points.forEach((point, joint) => {
        if (!point || capture.seen(row, joint) !== seen) return;
        pen.moveTo(...point);
        pen.arc(...point, 0.65 * width, 0, 2 * Math.PI);
      });
      Object.assign(pen, { fillStyle: seen ? INK.text : INK.muted }).fill();
    }
    pen.restore();
  }
}

function line(pen, from, to) {
  if (!from || !to) return;
  pen.moveTo(...from);
  pen.lineTo(...to);
}
