// What is being looked at: the time, the view, the layers and the chosen person. Draws only after a change.

export class Player {
  playing = false;
  rate = 1;
  view = "orbit";
  layers = { trails: true, uncertainty: false, video: true, skeletons: true };
  /** @type {object | null} */
  chosen = null;
  /** Functions that show the state, in order. */
  painters = [];
  /** Gives the time while a video leads the playing, and otherwise undefined. */
  leader = () => undefined;
  #pending = false;
  #tick = 0;

  constructor(capture) {
    this.capture = capture;
    this.time = capture.start;
  }

  get frame() {
    return this.capture.frameAt(this.time);
  }

  /** How far the time is from this frame to the next, from 0 to 1. */
  get blend() {
    const start = this.capture.time[this.frame];
    return this.playing ? Math.max(0, (this.time - start) / (this.capture.endOf(this.frame) - start)) : 0;
  }

  set(changes) {
    Object.assign(this, changes);
    this.redraw();
  }

  play(playing = !this.playing) {
    this.#tick = performance.now();
    this.set({ playing: playing && this.capture.frames > 1 });
    if (!playing) this.show(this.frame);
  }

  show(frame) {
    const { time, frames, start } = this.capture;
    this.set({ time: time[Math.max(0, Math.min(frame, frames - 1))] ?? start, jumped: true });
  }

  seek(time) {
    this.show(this.capture.frameAt(time));
  }

  step(frames) {
    this.playing = false;
    this.show(this.frame + frames);
  }

  toggle(layer) {
    this.set({ layers: { ...this.layers, [layer]: !this.layers[layer] } });
  }

  choose(person) {
    this.set({ chosen: person ?? null });
  }

  redraw() {
    if (this.#pending) return;
    this.#pending = true;
    requestAnimationFrame(() => this.#draw());
  }

  #draw() {
    this.#pending = false;
    const now = performance.now();
    if (this.playing && !this.jumped) {
      this.time = Math.max(this.leader() ?? this.time + ((now - this.#tick) / 1000) * this.rate, this.capture.start);
      if (this.time >= this.capture.end) this.show(0);
    }
    this.#tick = now;
    for (const paint of this.painters) paint(this);
    this.jumped = false;
    if (this.playing) this.redraw();
  }
}
