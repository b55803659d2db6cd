// Turns as they arrive, from a file that is being transcribed or from the microphone.

class Arrivals {
  #colours = new Map();

  constructor(title, ...tools) {
    this.status = html("span", { class: "facts", role: "status" });
    this.turns = html("div", { role: "log", "aria-label": "Turns" });
    this.guess = html("div", { class: "provisional" });
    this.list = html("main", { class: "arrivals", tabindex: 0 }, this.turns, this.guess);
    const head = html("header", {}, html("h1", {}, html("bdi", {}, title)), this.status, tools);
    this.element = html("div", { class: "screen" }, topBar(), head, this.list);
  }

  add(turn) {
    this.#following(() => (this.turns.append(this.#draw(turn)), this.guess.replaceChildren()));
  }

  showGuess(turn) {
    this.#following(() => this.guess.replaceChildren(turn.text && this.#draw(turn)));
  }

  #following(change) {
    const { list } = this;
    const atEnd = list.scrollHeight - list.scrollTop - list.clientHeight < 80;
    change();
    if (atEnd) list.scrollTop = list.scrollHeight;
  }

  #draw({ start, speaker, language: tag, text }) {
    if (!this.#colours.has(tag)) this.#colours.set(tag, `colour-${this.#colours.size % COLOURS}`);
    const language = { tag, name: server.languages[tag] ?? tag, colour: this.#colours.get(tag) };
    const about = [clock(start), speaker && html("bdi", { class: "speaker" }, speaker), badge(language)];
    return html(
      "div",
      { class: `paragraph ${language.colour}` },
      html("div", { class: "about" }, about),
      html("div", { class: "said" }, html("p", { lang: tag, dir: "auto" }, text)),
    );
  }
}

function statusOf({ status, done_s: done, duration, error }) {
  if (status === "running")
    return `Transcribing: ${duration ? percent((done ?? 0) / duration) : clock(done ?? 0)}`;
  return { queued: "Waiting its turn", recording: "Recording", done: "Ready", failed: `Failed: ${error}` }[
    status
  ];
}

/** Follow a job until it is done, and then review it. */
async function showJob(root, id, signal) {
  let [arrivals, after] = [null, 0];
  const progress = html("progress", { "aria-label": "Progress" });
  const remove = (job) => deleteJob(job).then((gone) => gone && (location.hash = "#/"), tell);
  root.replaceChildren(topBar());
  await poll(async () => {
    const job = await ask("GET", `/jobs/${id}?after=${after}`, null, signal);
    document.title = `${job.name} · diglot`;
    if (job.status === "done") return void new Editor(root, job, signal);
    if (!arrivals) {
      arrivals = new Arrivals(
        job.name,
        progress,
        button("Delete", () => remove(job)),
      );
      root.replaceChildren(arrivals.element);
    }
    for (const turn of job.turns) arrivals.add(turn);
    after = Math.max(after, ...job.turns.map((turn) => turn.id));
    if (arrivals.turns.childElementCount > job.counts.turns)
      [arrivals, after] = [null, 0]; // it began anew
    else arrivals.status.textContent = statusOf(job);
    if (job.duration && job.done_s) progress.value = job.done_s / job.duration;
    progress.hidden = job.status === "failed";
    return job.status !== "failed";
  }, signal);
}

async function showMicrophone(root, query, signal) {
  const level = html("meter", { "aria-label": "Loudness" });
  const stopper = button("Stop and review", () => finish(), { class: "primary", disabled: true });
  const arrivals = new Arrivals("Microphone", level, stopper);
  const say = (text) => (arrivals.status.textContent = text);
  let [job, stop] = [null, null];
  const finish = () => (stop(), (stopper.disabled = true), say("Finishing"));
  const handlers = {
    level: (event) => (level.value = Math.sqrt(event.level)),
    ready: (event) => ((job = event.job), history.replaceState(null, "", `#/jobs/${job}`), say("Listening")),
    provisional: (event) => arrivals.showGuess(event),
    final: (event) => arrivals.add(event),
    behind: ({ seconds }) => say(seconds ? `${Math.round(seconds)} s behind; nothing is lost` : "Listening"),
    error: (event) => tell(event.error),
    done: ({ reason }) => reason !== "end" && tell(`The server ended the recording (${reason}). It is kept.`),
    closed: () => signal.aborted || route(),
  };
  root.replaceChildren(arrivals.element);
  say("Waiting for the microphone");
  try {
    stop = await streamMicrophone(query, (event) => handlers[event.type]?.(event));
  } catch (error) {
    tell(error);
    return handlers.closed();
  }
  if (signal.aborted) return stop();
  signal.addEventListener("abort", stop);
  stopper.disabled = false;
  stopper.focus();
}
