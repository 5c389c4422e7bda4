// Keeps the video element and the player in step. While playing the video leads, so the two cannot drift apart.
import { bytesOf } from "columns";

// The range of speeds that browsers accept.
const [SLOWEST, FASTEST] = [1 / 16, 16];
// Browsers and containers round timestamps by less than this.
const ROUNDING_SECONDS = 0.001;

export class Video {
  /** The frame of the capture that is on the screen, which lags behind the player while seeking. */
  frame = 0;
  ready = false;
  #wanted = null;

  constructor(player, element, onFailure) {
    const { capture } = player;
    const { data, url, offset, scale } = capture.video;
    Object.assign(this, { capture, element });
    this.toVideo = (time) => time * scale - offset;
    const toCapture = (seconds) => (seconds + offset) / scale;
    const presented = (seconds) => {
      this.frame = capture.frameAt(toCapture(seconds + ROUNDING_SECONDS));
      player.redraw();
    };
    const watch = () => element.requestVideoFrameCallback((_, { mediaTime }) => (presented(mediaTime), watch()));
    watch();
    element.addEventListener("loadeddata", () => ((this.ready = true), player.set({ jumped: true })));
    element.addEventListener("seeked", () => presented(element.currentTime));
    element.addEventListener("error", () => ((this.ready = false), onFailure()));
    element.src = data ? URL.createObjectURL(new Blob([bytesOf(data)], { type: "video/mp4" })) : url;
    player.leader = () => {
      if (!this.ready || this.refused) return undefined;
      if (this.#wanted !== null || element.seeking) return player.time;
      return element.ended ? capture.end : toCapture(element.currentTime);
    };
  }

  follow({ playing, rate, frame, jumped }) {
    const { capture, element } = this;
    if (!this.ready) return;
    // A time inside the frame, since its very start may round to the frame before.
    if (jumped || (this.refused && frame !== this.frame))
      this.#wanted = this.toVideo(0.6 * capture.time[frame] + 0.4 * capture.endOf(frame));
    // Seeking again before a seek has ended would show nothing while scrubbing.
    if (this.#wanted !== null && !element.seeking) [element.currentTime, this.#wanted] = [this.#wanted, null];
    const speed = Math.min(Math.max(rate * capture.video.scale, SLOWEST), FASTEST);
    if (element.playbackRate !== speed) element.playbackRate = speed;
    if (!playing) {
      element.pause();
      this.refused = false;
    } else if (element.paused && !element.ended && !this.refused) {
      // A phone that saves power refuses to play unasked; the video is then stepped through.
      element.play().catch((error) => (this.refused = error.name === "NotAllowedError"));
    }
  }
}
