// The sound and its controls. Without a recording it still keeps a position, so the page can be browsed.

const SPEEDS = [0.5, 0.75, 1, 1.25, 1.5, 2];
const SKIP_S = 5;

/** Fires "time" whenever the position changes, and "jump" after that if the reader moved it. */
class Player extends EventTarget {
  #position = 0;
  #frame = 0;
  #objectUrl = null;

  constructor(duration) {
    super();
    this.duration = duration;
    this.audio = html("audio", {
      onplay: () => this.#showState(),
      onpause: () => this.#showState(),
      ontimeupdate: () => this.#report(), // a hidden tab gets no animation frames
      onloadedmetadata: () => this.#loaded(),
      onerror: () => this.ask("This browser cannot play that recording."),
    });
    this.button = html("button", { class: "play", onclick: () => this.toggle() });
    this.now = html("span", { class: "now" });
    this.slider = html("input", {
      type: "range",
      min: 0,
      max: duration,
      step: "any",
      "aria-label": "Position",
      oninput: () => this.seek(this.slider.valueAsNumber),
      onkeydown: (event) => this.#sliderKey(event),
    });
    this.message = html("span", { role: "status" });
    this.notice = html("div", { class: "notice", hidden: true }, this.message, this.#picker());
    this.element = html(
      "section",
      { class: "player", "aria-label": "Player" },
      this.notice,
      html(
        "div",
        { class: "controls" },
        this.button,
        html("span", { class: "clock" }, this.now, html("span", { class: "total" }, ` / ${clock(duration)}`)),
        html("div", { class: "scrubber" }, svg("svg"), this.slider),
        this.#speeds(),
        this.audio,
      ),
    );
    this.#showState();
  }

  get ready() {
    return this.audio.readyState > 0 && !this.audio.error;
  }

  get time() {
    return this.ready ? this.audio.currentTime : this.#position;
  }

  /** Show a drawing behind the slider. */
  set backdrop(drawing) {
    this.slider.previousSibling.replaceWith(drawing);
  }

  /** Take the recording, as a Blob or a URL. */
  load(source) {
    this.#position = this.time;
    if (this.#objectUrl) URL.revokeObjectURL(this.#objectUrl);
    this.#objectUrl = source instanceof Blob ? URL.createObjectURL(source) : null;
    this.audio.src = this.#objectUrl ?? source;
  }

  /** Say why there is no sound, and offer to open a local file. */
  ask(reason) {
    this.message.textContent = reason;
    this.notice.hidden = false;
    this.#showState();
  }

  seek(time) {
    this.#position = Math.max(0, time);
    if (this.ready) this.audio.currentTime = this.#position;
    this.#report();
    this.dispatchEvent(new Event("jump"));
  }

  skip(direction) {
    this.seek(Math.min(this.duration, this.time + direction * SKIP_S));
  }

  play(time = null) {
    if (time !== null) this.seek(time);
    // A pause that comes before the sound starts rejects the promise; real failures fire "error".
    if (this.ready) this.audio.play().catch(() => {});
  }

  toggle() {
    if (this.audio.paused) this.play(this.audio.ended ? 0 : this.time);
    else this.audio.pause();
  }

  #picker() {
    const input = html("input", { type: "file", accept: "audio/*,video/*", hidden: true });
    input.addEventListener("change", () => input.files.length && this.load(input.files[0]));
    return [html("button", { onclick: () => input.click() }, "Choose the recording…"), input];
  }

  #speeds() {
    const options = SPEEDS.map((speed) =>
      html("option", { value: speed, selected: speed === 1 }, `${speed}×`),
    );
    const onchange = ({ target }) => {
      this.audio.playbackRate = this.audio.defaultPlaybackRate = Number(target.value);
    };
    return html("select", { "aria-label": "Speed", onchange }, options);
  }

  #sliderKey(event) {
    const direction = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 }[event.key];
    if (!direction || event.altKey) return;
    event.preventDefault();
    this.skip(direction);
  }

  #loaded() {
    this.audio.currentTime = this.#position;
    this.notice.hidden = true;
    this.#showState();
  }

  #showState() {
    const playing = this.ready && !this.audio.paused;
    this.button.disabled = !this.ready;
    this.button.setAttribute("aria-label", playing ? "Pause" : "Play");
    this.button.replaceChildren(icon(playing ? "pause" : "play"));
    cancelAnimationFrame(this.#frame);
    const tick = () => {
      this.#report();
      if (playing) this.#frame = requestAnimationFrame(tick);
    };
    tick();
  }

  #report() {
    const text = clock(this.time);
    if (text !== this.now.textContent) {
      this.now.textContent = text;
      this.slider.value = this.time;
      this.slider.setAttribute("aria-valuetext", `${text} of ${clock(this.duration)}`);
    }
    this.dispatchEvent(new Event("time"));
  }
}
