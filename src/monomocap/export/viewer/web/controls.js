// The buttons and the keyboard.
import { byId, clock, write } from "text";

/** Wires the controls to the player, and returns the function that shows their state. */
export function connectControls(player, resetView) {
  const { capture } = player;
  const [views, layers] = ["view", "layer"].map((kind) => document.querySelectorAll(`[data-${kind}]`));
  const rate = byId("rate");
  const look = (view) => (resetView(), player.set({ view }));
  const faster = (steps) => player.set({ rate: Number((rate.options[rate.selectedIndex + steps] ?? rate).value) });
  const move = (way, far) => player.step(way * (far ? Math.ceil(capture.fps) : 1));
  const nextPerson = (way) => {
    const present = capture.rowsIn(player.frame).map((row) => capture.personOf(row));
    const place = present.indexOf(player.chosen);
    player.choose(present.at(place < 0 ? Math.min(way, 0) : (place + way) % present.length));
  };

  for (const button of views) button.onclick = () => look(button.dataset.view);
  for (const button of layers) button.onclick = () => player.toggle(button.dataset.layer);
  byId("play").onclick = () => player.play();
  byId("back").onclick = () => move(-1);
  byId("forward").onclick = () => move(1);
  rate.onchange = () => faster(0);
  for (const id of ["play", "back", "forward", "rate"]) byId(id).disabled = capture.frames < 2;

  const keys = {
    " ": () => player.play(),
    arrowleft: (shift) => move(-1, shift),
    arrowright: (shift) => move(1, shift),
    home: () => player.show(0),
    end: () => player.step(capture.frames),
    "-": () => faster(-1),
    "+": () => faster(1),
    "=": () => faster(1),
    1: () => look("orbit"),
    2: () => look("camera"),
    3: () => look("top"),
    p: (shift) => nextPerson(shift ? -1 : 1),
    escape: () => (byId("help").matches(":popover-open") ? byId("help").hidePopover() : player.choose(null)),
    t: () => player.toggle("trails"),
    u: () => player.toggle("uncertainty"),
    v: () => player.toggle("video"),
    s: () => player.toggle("skeletons"),
    "?": () => byId("help").togglePopover(),
  };
  addEventListener("keydown", (event) => {
    const action = keys[event.key.toLowerCase()];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action(event.shiftKey);
  });

  return () => {
    for (const button of views) button.ariaPressed = button.dataset.view === player.view;
    for (const button of layers) button.ariaPressed = player.layers[button.dataset.layer];
    byId("range-key").hidden = !player.chosen && !player.layers.uncertainty;
    byId("play").ariaLabel = player.playing ? "Pause" : "Play";
    if (Number(rate.value) !== player.rate) rate.value = player.rate;
    write(byId("time"), clock(player.time, 2));
    const shot = capture.shots.length > 1 ? ` · shot ${capture.shot[player.frame]}` : "";
    write(byId("frame"), capture.frames ? `frame ${player.frame}${shot}` : "");
  };
}
