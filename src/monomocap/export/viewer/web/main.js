// Reads the capture out of the page and connects the parts of the viewer.
import { Capture } from "capture";
import { unpackAll } from "columns";
import { connectControls } from "controls";
import { Footage } from "footage";
import { Inspector } from "inspector";
import { Player } from "player";
import { Stage } from "stage";
import { byId, clock, count, fixed, write } from "text";
import { Timeline } from "timeline";

const LENS_SOURCES = {
  calibration: "calibrated",
  fov: "as given",
  metadata: "from the file",
  pan: "from the pan",
  guess: "guessed",
};

function summary({ people, frames, shots, start, end, fps, lens }) {
  const facts = [count(people.size, "person", "people")];
  if (frames > shots.length)
    facts.push(
      end - start < 60 ? `${fixed(end - start, 1)} s` : `${clock(end - start, 0)} min`,
      `${Number(fps.toFixed(2))} fps`,
    );
  if (shots.length > 1) facts.push(count(shots.length, frames > shots.length ? "shot" : "picture"));
  if (lens) facts.push([`${fixed(lens.fov, 0)}° lens`, LENS_SOURCES[lens.source]].filter(Boolean).join(", "));
  return facts.join("  ·  ");
}

const { tables, ...facts } = JSON.parse(byId("capture").textContent);
byId("capture").remove();
const capture = new Capture(facts, await unpackAll(tables));
export const player = new Player(capture);

write(byId("summary"), summary(capture));
write(byId("version"), `monomocap ${capture.version} · drawn with three.js (MIT licence)`);
write(byId("notice"), capture.people.size ? "" : "Nobody was found in this recording.");

export const panes = { timeline: new Timeline(player, byId("timeline")), inspector: new Inspector(player) };
if (capture.frames) {
  panes.footage = new Footage(player, byId("footage"));
  if (document.createElement("canvas").getContext("webgl2"))
    panes.stage = new Stage(player, byId("stage"), panes.footage);
  else write(byId("notice"), "The 3D view needs WebGL 2, which this browser has switched off.");
}
player.painters = [
  connectControls(player, () => panes.stage?.viewpoint.reset()),
  ...Object.values(panes).map((pane) => () => pane.paint(player)),
];

// Open on somebody rather than on an empty floor.
player.show(capture.rowsByFrame.findIndex((rows) => rows.length));
document.body.dataset.ready = "";
