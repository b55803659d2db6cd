// Lanes for languages, speakers and topics. Each language has a row, so position tells what colour does.

const FOLDED_LANES = 6;
const MAX_LANES = 200;
const BREATH_S = 1; // shorter pauses would only speckle a lane
const CLOSEST_VIEW_S = 30;
const MAX_ZOOM = 512;
const TICK_SPACING_PX = 80;
const TICK_STEPS_S = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600];

/** Join neighbours that have the same `key` and no more than `pause` seconds between them. */
function stretches(paragraphs, key, pause) {
  const joined = [];
  for (const { [key]: value, start, end } of paragraphs) {
    const last = joined.at(-1);
    if (last?.[key] === value && start - last.end <= pause) last.end = Math.max(last.end, end);
    else joined.push({ [key]: value, start, end });
  }
  return joined;
}

/** A drawing of when the paragraphs are spoken: one path for each language, at half height where unsure. */
function strip(paragraphs, duration) {
  const box = ({ start, end, unsure }) => `M${start} ${unsure ? 1 : 0}H${end}V${unsure ? 3 : 4}H${start}z`;
  const paths = [...groupBy(paragraphs, (paragraph) => paragraph.language)].map(([language, group]) =>
    svg("path", { class: language.colour, d: stretches(group, "unsure", BREATH_S).map(box).join("") }),
  );
  const frame = { class: "strip", viewBox: `0 0 ${duration} 4`, preserveAspectRatio: "none" };
  return svg("svg", { ...frame, "aria-hidden": "true" }, paths);
}

class Timeline {
  #zoom = 1;
  #width = 0;
  #headX = null;

  constructor(report, player) {
    Object.assign(this, { report, player });
    this.ruler = html("div", { class: "track ruler", "aria-hidden": "true" });
    this.head = html("div", { class: "playhead" });
    this.zoomOut = iconButton("minus", "Zoom out", () => this.#setZoom(this.#zoom / 2));
    this.zoomIn = iconButton("plus", "Zoom in", () => this.#setZoom(this.#zoom * 2));
    this.corner = html("div", { class: "label zoom" }, this.zoomOut, this.zoomIn);
    this.lanes = html(
      "div",
      { class: "lanes", onclick: (event) => this.#click(event) },
      html("div", { class: "lane scale" }, this.corner, this.ruler),
      this.#languages(),
      this.#speakers(),
      this.#topics(),
      this.head,
    );
    this.element = html("section", { class: "timeline", "aria-label": "Timeline" }, this.lanes);
    new ResizeObserver(() => this.#setZoom(this.#zoom)).observe(this.element);
    player.addEventListener("time", () => this.#moveHead(), { signal: report.signal });
  }

  #languages() {
    const spoken = groupBy(this.report.paragraphs, (paragraph) => paragraph.language);
    const rows = this.report.languages
      .filter((language) => spoken.has(language)) // others occur only in single words
      .map((language) => ({ ...language, paragraphs: spoken.get(language) }));
    return this.#group("Languages", rows);
  }

  #speakers() {
    const named = this.report.paragraphs.filter((paragraph) => paragraph.speaker);
    const rows = [...groupBy(named, (paragraph) => paragraph.speaker)].map(([name, paragraphs]) => ({
      name,
      paragraphs,
      seconds: paragraphs.reduce((sum, { start, end }) => sum + end - start, 0),
    }));
    return (
      rows.length > 0 &&
      this.#group(
        "Speakers",
        rows.sort((a, b) => b.seconds - a.seconds),
      )
    );
  }

  /** A lane for each row. Those beyond the first few share one, which unfolds. */
  #group(title, rows) {
    const group = html("div", { class: "group", role: "group", "aria-label": title });
    const draw = (limit) => {
      const own = rows.length > limit ? limit - 1 : limit;
      const rest = rows.slice(own).flatMap((row) => row.paragraphs);
      rest.sort((a, b) => a.start - b.start);
      const unfold = () => {
        draw(MAX_LANES);
        group.querySelectorAll("button")[own].focus();
      };
      const more = html(
        "button",
        { class: "more", onclick: unfold, disabled: limit === MAX_LANES },
        `${rows.length - own} more`,
      );
      const lanes = rows.slice(0, own).map((row) => this.#lane(this.#nextTurnButton(row), row.paragraphs));
      group.replaceChildren(...lanes, ...(rest.length ? [this.#lane(more, rest)] : []));
      group.firstChild?.firstChild.prepend(html("h2", {}, title));
    };
    draw(FOLDED_LANES);
    return group;
  }

  #nextTurnButton({ name, paragraphs }) {
    const onclick = () => {
      const next = paragraphs[lastFrom(paragraphs, this.player.time + 0.01) + 1] ?? paragraphs[0];
      this.player.seek(next.start);
    };
    return html("button", { onclick, title: `${name}: go to the next turn` }, html("bdi", {}, name));
  }

  #lane(label, paragraphs) {
    const track = html("div", { class: "track" }, strip(paragraphs, this.report.duration));
    return html("div", { class: "lane" }, html("div", { class: "label" }, label), track);
  }

  #topics() {
    const topics = stretches(this.report.paragraphs, "topic", Infinity).filter(({ topic }) => topic);
    const blocks = topics.map(({ topic, start, end }) => {
      const block = html(
        "button",
        { title: topic, onclick: () => this.player.seek(start) },
        html("bdi", {}, topic),
      );
      block.style.width = this.#share(end - start);
      return this.#place(block, start);
    });
    return (
      blocks.length > 0 &&
      html(
        "div",
        { class: "group", role: "group", "aria-label": "Topics" },
        html(
          "div",
          { class: "lane topics" },
          html("div", { class: "label" }, html("h2", {}, "Topics")),
          html("div", { class: "track" }, blocks),
        ),
      )
    );
  }

  #share(seconds) {
    return `${(100 * seconds) / this.report.duration}%`;
  }

  #place(element, time) {
    element.style.left = this.#share(time);
    return element;
  }

  #click(event) {
    if (!event.target.closest(".track") || event.target.closest("button")) return;
    const { left, width } = this.ruler.getBoundingClientRect();
    this.player.seek(((event.clientX - left) / width) * this.report.duration);
  }

  #setZoom(zoom) {
    const { duration } = this.report;
    const closest = Math.min(MAX_ZOOM, Math.max(1, duration / CLOSEST_VIEW_S));
    this.#zoom = Math.max(1, Math.min(zoom, 2 ** Math.ceil(Math.log2(closest))));
    this.zoomOut.setAttribute("aria-disabled", this.#zoom === 1);
    this.zoomIn.setAttribute("aria-disabled", this.#zoom >= closest);
    this.lanes.style.setProperty("--zoom", this.#zoom);
    this.#width = this.ruler.getBoundingClientRect().width;
    const least = (duration * TICK_SPACING_PX) / Math.max(this.#width, TICK_SPACING_PX);
    const step = TICK_STEPS_S.find((seconds) => seconds >= least) ?? 3600 * Math.ceil(least / 3600);
    const times = Array.from(
      { length: Math.ceil((duration - 0.6 * least) / step) },
      (_, index) => index * step,
    );
    this.ruler.replaceChildren(...times.map((time) => this.#place(html("span", {}, clock(time)), time)));
    this.#headX = null;
    this.#moveHead();
  }

  #moveHead() {
    const x = Math.round(Math.min(1, this.player.time / this.report.duration) * this.#width);
    if (x === this.#headX) return;
    const [before, view] = [this.#headX, this.#width / this.#zoom];
    this.#headX = x;
    this.head.style.transform = `translateX(${x}px)`;
    if (this.#zoom === 1) return;
    // Keep up with the playhead, unless the reader has scrolled away from it.
    const shown = (at) => at >= this.element.scrollLeft && at <= this.element.scrollLeft + view;
    const left = !shown(x) && (shown(before) || Math.abs(x - before) > view / 10);
    if (before === null || left) this.element.scrollLeft = x - view / 2;
  }
}
