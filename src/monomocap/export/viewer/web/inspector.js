// The side panel: who is in view, or the chosen person's measurements.
import { Plot } from "plot";
import { byId, element, fixed, write } from "text";

// A longer list would be rebuilt often in a crowd and read by nobody.
const MOST_LISTED = 40;

export class Inspector {
  /** The list's buttons by person. They are kept while the person stays, so that a click can land while playing. */
  #entries = new Map();

  constructor(player) {
    this.player = player;
    this.plots = player.capture.plots.map((plot) => new Plot(player, plot));
    byId("plots").append(...this.plots.map((plot) => plot.element));
    byId("release").addEventListener("click", () => player.choose(null));
    for (const id of ["height", "speed", "distance"]) byId(id).append(element("span"), element("small"));
  }

  paint(player) {
    byId("roster").hidden = Boolean(player.chosen);
    byId("person").hidden = !player.chosen;
    if (player.chosen) this.#person(player);
    else this.#roster(player);
  }

  #roster({ capture, frame }) {
    const rows = capture.rowsIn(frame);
    const listed = new Map(rows.slice(0, MOST_LISTED).map((row) => [capture.personOf(row), row]));
    for (const [person, entry] of this.#entries) {
      if (!listed.has(person)) (entry.remove(), this.#entries.delete(person));
    }
    [...listed].forEach(([person, row], place) => {
      if (!this.#entries.has(person))
        byId("people").insertBefore(this.#entry(person), byId("people").children[place] ?? null);
      const distance = `${fixed(capture.distance(row), 1)} ± ${fixed(capture.distanceUncertainty[row], 1)} m`;
      const figures = `${fixed(person.height, 2)} m · ${fixed(capture.speed[row], 1)} m/s · ${distance}`;
      write(this.#entries.get(person).lastChild, figures);
    });
    const more = rows.length - listed.size;
    const note = more ? `And ${more} more. Click anyone in a picture.` : "Choose someone for their joint angles.";
    write(byId("roster-note"), rows.length ? note : "Nobody in this frame.");
  }

  #entry(person) {
    const parts = [
      element("i", { className: "dot" }),
      element("span", {}, `Person ${person.number}`),
      element("small"),
    ];
    const entry = element("button", { onclick: () => this.player.choose(person) }, ...parts);
    entry.style.setProperty("--person", person.colour);
    this.#entries.set(person, entry);
    return entry;
  }

  #person(player) {
    const { capture, chosen, frame } = player;
    const row = capture.rowOf(chosen, frame);
    const figure = (id, value, unit) => (write(byId(id).firstChild, value), write(byId(id).lastChild, ` ${unit}`));
    byId("person").style.setProperty("--person", chosen.colour);
    write(byId("person-name"), `Person ${chosen.number}`);
    write(byId("person-note"), row === undefined ? "not in this frame" : "");
    figure("height", fixed(chosen.height, 2), "m");
    figure("speed", fixed(capture.speed[row], 1), "m/s");
    if (row === undefined) figure("distance", fixed(NaN), "m");
    else figure("distance", fixed(capture.distance(row), 1), `± ${fixed(capture.distanceUncertainty[row], 1)} m`);
    for (const plot of this.plots) plot.paint(player);
  }
}
