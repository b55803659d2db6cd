// Reviewing a job: the report's view, and beside it the turn that is being corrected.

const OFFERED = 5;

class Editor {
  #index = 0;
  #stopAt = null;
  #busy = false;

  constructor(root, job, signal) {
    Object.assign(this, { job, signal, path: `/jobs/${job.id}` });
    const view = html("div", { class: "view", onpick: ({ detail }) => this.#pick(detail) });
    this.fields = new TurnFields(() => this.#showState());
    this.undo = button("Undo", () => this.#act(() => this.#send("POST", `${this.path}/undo`)));
    this.queue = html("ol", { class: "queue" });
    this.progress = html("p", { class: "facts", role: "status" });
    const offered = html("section", {}, html("h2", {}, "Least sure first"), this.progress, this.queue);
    const panel = html(
      "aside",
      { class: "panel", "aria-label": "Corrections" },
      this.#form(),
      offered,
      this.#keys(),
    );
    root.replaceChildren(html("div", { class: "screen review" }, this.#bar(), panel, view));
    this.report = mountReport(view, job.view);
    this.report.player.load(`${this.path}/sound`);
    this.report.player.addEventListener("time", () => this.#stopAtEnd());
    document.addEventListener("keydown", (event) => this.#key(event), { signal });
    window.addEventListener("pagehide", () => this.#saveOnLeaving(), { signal });
    signal.addEventListener("abort", () => (this.#saveOnLeaving(), this.report.unmount()));
    this.#select(this.#doubtful()[0] ?? 0);
  }

  get #turn() {
    return this.job.turns[this.#index];
  }

  get #turnPath() {
    return `${this.path}/turns/${this.#turn.id}`;
  }

  #bar() {
    const formats = Object.entries(server.formats).map(([name, title]) =>
      html("option", { value: name }, `${name} · ${title}`),
    );
    const format = html("select", { "aria-label": "Format" }, formats);
    return topBar(
      this.undo,
      html(
        "div",
        { class: "row" },
        format,
        button("Export", () => this.#act(() => this.#export(format.value))),
      ),
      button("Learn…", () => this.#act(() => (location.hash = "#/learning"))),
    );
  }

  #form() {
    const { inputs, lists } = this.fields;
    this.title = html("h2", {});
    this.why = html("p", { class: "facts" });
    this.save = html("button", { class: "primary" });
    const here = (name) => {
      const set = () => this.fields.set(name, this.report.player.time.toFixed(2));
      return button(icon("locate"), set, {
        class: "square",
        "aria-label": `Set the ${name} to the player's position`,
        title: "The player's position",
      });
    };
    const time = (label, name) =>
      html("div", { class: "time-field" }, field(label, inputs[name]), here(name));
    this.rename = button("Rename everywhere", () => this.#rename());
    this.form = html(
      "form",
      { onsubmit: (event) => (event.preventDefault(), this.#submit()) },
      html(
        "header",
        {},
        html("div", {}, this.title, this.why),
        button("Listen", () => this.#listen()),
      ),
      html("div", { class: "pair" }, field("Language", inputs.language), field("Speaker", inputs.speaker)),
      this.rename,
      field("Text", inputs.text),
      html("div", { class: "pair" }, time("Start", "start"), time("End", "end")),
      html(
        "div",
        { class: "row" },
        this.save,
        button("Skip", () => this.#act(() => this.#offerNext())),
      ),
      html(
        "div",
        { class: "row minor" },
        button("Split at cursor", () => this.#split()),
        button("Merge with next", () => this.#act(() => this.#send("POST", `${this.#turnPath}/merge`))),
        button("Transcribe again", () => this.#readAgain(), {
          title: "In the language and times that it now has",
        }),
        button("Remove", () => this.#act(() => this.#send("DELETE", this.#turnPath))),
      ),
      lists,
    );
    return this.form;
  }

  #keys() {
    const keys = [
      ["Ctrl Enter", "Save or confirm, and go to the next"],
      ["Ctrl Space", "Listen to this turn"],
      ["E", "Edit the text"],
      ["N", "Next least sure turn"],
      ["Esc", "Back to the transcript"],
    ];
    return html("details", {}, html("summary", {}, "Keys"), keyList(keys));
  }

  /** One action at a time, each after what was typed has been saved. */
  async #act(action) {
    if (this.#busy) return;
    this.#busy = true;
    this.form.setAttribute("aria-busy", "true");
    try {
      if (this.#turn && this.fields.changes) await this.#send("PATCH", this.#turnPath, this.fields.changes);
      await action();
      tell("");
    } catch (error) {
      tell(error);
      if (error.code === "turn_changed") await this.#refresh();
    } finally {
      this.#busy = false;
      this.form.removeAttribute("aria-busy");
    }
  }

  async #send(method, path, body) {
    const job = await ask(method, path, body);
    if (this.signal.aborted) return;
    const { text } = this.report;
    const wasInText = text.element.contains(document.activeElement);
    const top = this.#turn && text.report.paragraphs[this.#index].element.getBoundingClientRect().top;
    const index = job.turns.findIndex((turn) => turn.id === job.selected);
    const stays = index < 0 || index === this.#index;
    this.job = job;
    this.report.update(job.view);
    this.#select(index < 0 ? Math.min(this.#index, job.turns.length - 1) : index, stays && top);
    if (wasInText) this.report.text.focus();
  }

  /** Show another tab's changes. What was typed here stays in its fields. */
  async #refresh() {
    const typed = this.fields.changes;
    await this.#send("GET", this.path).catch(tell);
    for (const [name, value] of Object.entries(typed ?? {})) this.fields.set(name, value);
  }

  #saveOnLeaving() {
    if (!this.#turn || !this.fields.changes) return;
    const [body, headers] = [JSON.stringify(this.fields.changes), { "Content-Type": "application/json" }];
    fetch(this.#turnPath, { method: "PATCH", body, headers, keepalive: true })
      .then(async (response) => answerOf(response.status, await response.text()))
      .catch(tell);
  }

  /** If `top` is given, the turn is kept at that height of the screen. */
  #select(index, top) {
    const { text } = this.report;
    const paragraph = text.report.paragraphs[index];
    this.#index = Math.max(0, index);
    text.element.querySelector(".selected")?.classList.remove("selected");
    this.form.hidden = !paragraph;
    if (paragraph) {
      paragraph.element.closest(".paragraph").classList.add("selected");
      if (!paragraph.element.contains(document.activeElement)) text.setCursor(paragraph.first);
      if (getComputedStyle(text.element).overflowY === "auto") text.reveal(paragraph.element);
      if (top)
        text.element.scrollBy({
          top: paragraph.element.getBoundingClientRect().top - top,
          behavior: "instant",
        });
      this.fields.show(this.#turn, this.job.turns);
      this.#showState();
    }
    this.#showQueue();
  }

  #pick(index) {
    if (index === this.#index) return;
    this.#stopAt = null;
    const { id } = this.job.turns[index];
    this.#act(() => this.#select(this.job.turns.findIndex((turn) => turn.id === id)));
  }

  #showState() {
    const { checked, sureness, language_confidence: language, speaker } = this.#turn;
    const { changes } = this.fields;
    this.title.textContent = `Turn ${this.#index + 1} of ${this.job.turns.length}`;
    this.why.textContent = checked.length
      ? `Checked: ${checked.join(", ")}`
      : `Language ${percent(language ?? 1)} sure, words ${percent(sureness / (language || 1))}`;
    this.save.textContent = changes ? "Save" : "It is right";
    this.rename.hidden = !changes?.speaker;
    this.rename.textContent = speaker
      ? `Rename ${speaker} everywhere`
      : "Give this name to all turns without one";
  }

  /** The indices of the turns whose words nobody has checked, the least sure first. */
  #doubtful() {
    const { turns } = this.job;
    const open = [...turns.keys()].filter((index) => !turns[index].checked.includes("text"));
    return open.sort((a, b) => turns[a].sureness - turns[b].sureness);
  }

  #showQueue() {
    const { turns, counts } = this.job;
    const rows = this.#doubtful()
      .slice(0, OFFERED)
      .map((index) => {
        const { id, start, text, sureness } = turns[index];
        const go = () => this.#act(() => this.#open(this.job.turns.findIndex((turn) => turn.id === id)));
        const label = [
          html("span", {}, clock(start)),
          html("bdi", {}, text),
          html("span", {}, percent(sureness)),
        ];
        return html("li", {}, button(label, go, { "aria-current": index === this.#index && "true" }));
      });
    this.queue.replaceChildren(...rows);
    this.progress.textContent = `${counts.checked} of ${count(counts.turns, "turn")} checked`;
    this.undo.disabled = !counts.edits;
  }

  #open(index) {
    this.#select(index < 0 ? this.#index : index);
    this.fields.inputs.text.focus();
    this.#listen();
  }

  #offerNext() {
    const doubtful = this.#doubtful();
    const next = doubtful[doubtful.indexOf(this.#index) + 1] ?? doubtful[0];
    if (next !== undefined) this.#open(next);
  }

  #submit(thenNext = false) {
    const confirms = !this.fields.changes;
    this.#act(async () => {
      if (confirms) await this.#send("PATCH", this.#turnPath, { confirm: true });
      if (confirms || thenNext) this.#offerNext();
    });
  }

  #split() {
    const position = this.fields.caret;
    this.#act(() => this.#send("POST", `${this.#turnPath}/split`, { position }));
  }

  #rename() {
    const name = this.fields.inputs.speaker.value;
    this.fields.set("speaker", this.#turn.speaker ?? "");
    this.fields.inputs.speaker.focus();
    this.#act(() => this.#send("POST", `${this.#turnPath}/rename`, { name }));
  }

  /** The new words wait in the field, and count as the listener's only once saved. */
  #readAgain() {
    this.#act(async () => this.fields.set("text", (await ask("GET", `${this.#turnPath}/reading`)).text));
  }

  #export(format) {
    html("a", { href: `${this.path}/export?format=${format}`, download: "export" }).click();
  }

  #listen() {
    const { start, end } = this.fields.inputs;
    this.#stopAt = null;
    this.report.player.play(start.valueAsNumber || 0);
    this.#stopAt = end.valueAsNumber;
  }

  #stopAtEnd() {
    if (this.#stopAt === null || this.report.player.time < this.#stopAt) return;
    if (this.report.player.time < this.#stopAt + 1) this.report.player.audio.pause(); // not after a jump
    this.#stopAt = null;
  }

  #key(event) {
    if (!this.#turn || event.altKey || event.isComposing || event.defaultPrevented) return;
    const typing = event.target.closest("input:not([type=range]), textarea, select, dialog");
    const plain = { e: () => this.fields.inputs.text.focus(), n: () => this.#act(() => this.#offerNext()) };
    const inForm = { escape: () => this.report.text.focus() };
    const withControl = { enter: () => this.#submit(true), " ": () => this.#listen() };
    const actions =
      event.ctrlKey || event.metaKey
        ? withControl
        : { ...(!typing && plain), ...(this.form.contains(event.target) && inForm) };
    const action = actions[event.key?.toLowerCase()];
    if (!action) return;
    event.preventDefault();
    action();
  }
}
