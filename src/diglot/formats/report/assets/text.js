// The transcript itself: words to click, the current one followed, and one tab stop that the arrows move.

const PARAGRAPHS_PER_SHEET = 20; // the browser lays out only the sheets near the screen
const LINGER_S = 0.4; // a word stays lit through a short pause
const EARLY_S = 0.002; // a media element may land just short of the time that it was given
const LONGEST_WORD = 24; // a longer piece is a whole segment, and is lit more softly
const MARGIN_PX = 56;

class TranscriptText {
  /** In reading order: {element, start, end, paragraph, index}. A segment without word times is one word. */
  words = [];
  /** Unsure words, and the first words of unsure or mismatched paragraphs. */
  doubts = [];
  sheets = [];
  #wordOf = new Map();
  #current = null;
  #cursor = null;
  #moved = false; // whether the reader has placed the cursor yet

  /** `bounds` gives the top and bottom of the part of the screen that no bar covers. */
  constructor(report, player, bounds) {
    Object.assign(this, { report, player, bounds });
    for (let first = 0; first < report.paragraphs.length; first += PARAGRAPHS_PER_SHEET) {
      const paragraphs = report.paragraphs.slice(first, first + PARAGRAPHS_PER_SHEET);
      const blocks = paragraphs.flatMap((paragraph, index) =>
        this.#draw(paragraph, report.paragraphs[first + index - 1]),
      );
      this.sheets.push({ element: html("div", { class: "sheet" }, blocks), paragraphs });
    }
    this.element = html(
      "main",
      {
        class: "text",
        "aria-label": "Transcript",
        onclick: (event) => this.#click(event),
        onkeydown: (event) => this.#key(event),
      },
      this.sheets.map((sheet) => sheet.element),
    );
    if (this.words.length) this.setCursor(this.words[0]);
    else this.element.append(html("p", { class: "empty" }, "This transcript has no speech."));
    this.byTime = this.words.toSorted((a, b) => a.start - b.start);
    player.addEventListener("time", () => this.#follow(), { signal: report.signal });
    player.addEventListener("jump", () => this.showCurrent(), { signal: report.signal });
  }

  #draw(paragraph, previous) {
    const { language, speaker, topic, unsure, mismatch, start, decoded_as: decodedAs } = paragraph;
    const first = this.words.length;
    const pieces = paragraph.pieces.map((piece) =>
      Array.isArray(piece) ? this.#word(piece, paragraph) : piece,
    );
    paragraph.first = this.words[first];
    paragraph.element = html("p", { lang: language.tag ?? "und", dir: paragraph.direction }, pieces);
    const block = html(
      "div",
      { class: `paragraph ${language.colour}${mismatch ? " mismatch" : ""}` },
      html(
        "div",
        { class: "about" },
        this.report.duration > 0 && html("span", { class: "time" }, clock(start)),
        speaker && html("bdi", { class: "speaker", title: speaker }, speaker),
        language.tag && badge(language, unsure),
      ),
      html(
        "div",
        { class: "said" },
        paragraph.element,
        mismatch && html("span", { class: "flag" }, "Does not match the audio"),
        decodedAs && html("span", { class: "flag decoded" }, `Written as ${decodedAs}`),
      ),
    );
    this.#wordOf.set(block.firstChild, paragraph.first);
    return [topic && topic !== previous?.topic && html("h2", {}, html("bdi", {}, topic)), block];
  }

  #word([text, start, end, confidence, tag], paragraph) {
    const element = document.createElement("span");
    element.textContent = text;
    const word = { element, start, end, paragraph, index: this.words.length };
    if (text.length > LONGEST_WORD) element.className = "passage";
    const opens = this.words.at(-1)?.paragraph !== paragraph;
    if (tag) this.#markForeign(element, tag, this.words.at(-1)?.element.lang !== tag || opens);
    if (confidence != null)
      fill(element, { title: `Unsure: ${percent(confidence)}` }, []).classList.add("unsure");
    if (confidence != null || (opens && (paragraph.unsure || paragraph.mismatch))) this.doubts.push(word);
    this.words.push(word);
    this.#wordOf.set(element, word);
    return element;
  }

  /** The first of a run of words in another language also shows its code. */
  #markForeign(element, tag, first) {
    const { name, colour } = this.report.languages.find((language) => language.tag === tag);
    fill(element, { lang: tag, title: name, "data-code": first && tag }, []).classList.add("foreign", colour);
  }

  /** Scroll an element or a range to the upper part of the screen, unless it is in plain view. */
  reveal(target, behavior = "instant") {
    const { top, bottom } = this.bounds();
    const box = target.getBoundingClientRect();
    if (box.height && box.top >= top && box.bottom <= bottom - MARGIN_PX) return;
    const element = target instanceof Range ? target.startContainer.parentElement : target;
    element.scrollIntoView({ block: "center", behavior });
  }

  showCurrent() {
    const word = this.#current ?? this.byTime[0];
    if (word && this.report.duration > 0) this.reveal(word.element);
  }

  focus(word = this.#cursor) {
    if (!word) return;
    this.#takeFocus(word);
    this.reveal(word.element);
  }

  /** Move to the next doubt, or with -1 the one before, going round at the ends. */
  nextDoubt(direction) {
    const from = this.#moved ? this.#cursor.index : -1;
    this.focus(
      direction > 0
        ? (this.doubts.find((word) => word.index > from) ?? this.doubts[0])
        : (this.doubts.findLast((word) => word.index < from) ?? this.doubts.at(-1)),
    );
  }

  /** The word that holds a node of text, or that comes just before it. */
  wordAt(node) {
    return this.#wordOf.get(node.parentElement) ?? this.#wordOf.get(node.previousSibling ?? node.nextSibling);
  }

  #takeFocus(word) {
    this.#moved = true;
    this.setCursor(word);
    word.element.focus({ preventScroll: true });
    this.element.dispatchEvent(new CustomEvent("pick", { bubbles: true, detail: word.paragraph.index }));
  }

  /** Make a word the text's one tab stop. */
  setCursor(word) {
    if (word === this.#cursor) return;
    for (const name of ["tabindex", "role"]) this.#cursor?.element.removeAttribute(name);
    fill(word.element, { tabindex: 0, role: "button" }, []);
    this.#cursor = word;
  }

  #follow() {
    const time = this.player.time + EARLY_S;
    const word = this.byTime[lastFrom(this.byTime, time)] ?? null;
    const before = this.#current;
    if (word !== before) {
      this.#current = word;
      before?.element.classList.remove("current");
      if (word && before) this.#keepUp(before.element, word.element);
    }
    word?.element.classList.toggle("current", this.report.duration > 0 && time < word.end + LINGER_S);
  }

  /** Scroll on at a new line, but leave alone a reader who has gone to look elsewhere. */
  #keepUp(before, after) {
    if (this.player.audio.paused || this.player.audio.seeking) return;
    const { top, bottom } = this.bounds();
    const [from, to] = [before.getBoundingClientRect(), after.getBoundingClientRect()];
    if (from.bottom < top || from.top > bottom || from.top === to.top) return;
    this.reveal(after, to.bottom < bottom ? "auto" : "instant");
  }

  #click({ target }) {
    const word = this.#wordOf.get(target.closest(".about") ?? target);
    if (!word || !getSelection().isCollapsed) return; // selecting text to copy is no wish to hear it
    this.#takeFocus(word);
    this.player.play(word.start);
  }

  #key(event) {
    if (event.target !== this.#cursor?.element || event.altKey || event.ctrlKey || event.metaKey) return;
    const { index, paragraph, start } = this.#cursor;
    const forward = getComputedStyle(paragraph.element).direction === "rtl" ? -1 : 1;
    const { paragraphs } = this.report;
    const move = (word) => word && this.focus(word);
    const action = {
      ArrowRight: () => move(this.words[index + forward]),
      ArrowLeft: () => move(this.words[index - forward]),
      ArrowDown: () => move(paragraphs[paragraph.index + 1]?.first),
      ArrowUp: () => move(paragraphs[paragraph.index - 1]?.first),
      Home: () => move(this.words[0]),
      End: () => move(this.words.at(-1)),
      Enter: () => this.player.play(start),
    }[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  }
}
