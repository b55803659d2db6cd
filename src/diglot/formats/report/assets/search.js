// Search that ignores case and accents. Only the matches near the screen are painted.

const foldedCharacters = new Map();

function foldCharacter(character) {
  if (!foldedCharacters.has(character)) {
    const plain = character
      .normalize("NFKD")
      .toUpperCase()
      .toLowerCase()
      .replace(/[\u0300-\u036f]/g, "");
    foldedCharacters.set(character, plain.replace(/\s/, " ").replace(/[‘’ʼ]/, "'"));
  }
  return foldedCharacters.get(character);
}

function fold(text) {
  return Array.from(text, foldCharacter).join("");
}

/** For each unit of an element's folded text: the node, start and end of the character behind it. */
function foldedPlaces(element) {
  const places = [];
  for (const child of element.childNodes) {
    const node = child.firstChild ?? child;
    let start = 0;
    for (const character of node.textContent) {
      const place = { node, start, end: (start += character.length) };
      for (let units = foldCharacter(character).length; units > 0; units--) places.push(place);
    }
  }
  return places;
}

class Search {
  #matches = [];
  #byParagraph = new Map();
  #index = 0;
  #length = 0;
  #visible = new Set();

  constructor(report, text) {
    Object.assign(this, { report, text });
    this.input = html("input", {
      type: "search",
      placeholder: "Search",
      "aria-label": "Search the transcript",
      dir: "auto",
      oninput: () => this.#find(),
      onkeydown: (event) => this.#key(event),
    });
    this.status = html("span", { class: "found", role: "status" });
    this.steps = html(
      "span",
      { class: "steps", hidden: true },
      iconButton("up", "Previous match", () => this.#step(-1)),
      iconButton("down", "Next match", () => this.#step(1)),
    );
    this.element = html(
      "div",
      { class: "search", role: "search" },
      icon("search"),
      this.input,
      this.status,
      this.steps,
    );
    this.#watchSheets();
  }

  #watchSheets() {
    const sheets = new Map(this.text.sheets.map((sheet) => [sheet.element, sheet]));
    const observer = new IntersectionObserver((entries) => {
      for (const { target, isIntersecting } of entries) {
        this.#visible[isIntersecting ? "add" : "delete"](sheets.get(target));
      }
      this.#paint();
    });
    for (const element of sheets.keys()) observer.observe(element);
  }

  #find() {
    const query = fold(this.input.value).trim();
    this.#length = query.length;
    this.#matches = [];
    for (const paragraph of query ? this.report.paragraphs : []) {
      const folded = (paragraph.folded ??= fold(paragraph.element.textContent));
      for (let at = folded.indexOf(query); at >= 0; at = folded.indexOf(query, at + query.length)) {
        this.#matches.push({ paragraph, at });
      }
    }
    this.#byParagraph = groupBy(this.#matches, (match) => match.paragraph);
    this.#index = 0;
    this.steps.hidden = !this.#matches.length;
    this.status.textContent = query && "No match";
    this.#step(0);
  }

  #step(direction) {
    const total = this.#matches.length;
    if (total) {
      this.#index = (this.#index + direction + total) % total;
      this.status.textContent = `${(this.#index + 1).toLocaleString("en")} of ${total.toLocaleString("en")}`;
      this.text.reveal(this.#chosen()[0]);
    }
    this.#paint();
  }

  #key(event) {
    if (event.isComposing) return;
    if (event.key === "Enter") this.#step(event.shiftKey ? -1 : 1);
    if (event.key !== "Escape") return;
    event.preventDefault();
    const [range] = this.#chosen();
    this.text.focus(range && this.text.wordAt(range.startContainer));
  }

  /** Ranges for some matches in one paragraph. */
  #ranges(matches) {
    const places = matches.length ? foldedPlaces(matches[0].paragraph.element) : [];
    return matches.map(({ at }) => {
      const [first, last] = [places[at], places[at + this.#length - 1]];
      const range = new Range();
      range.setStart(first.node, first.start);
      range.setEnd(last.node, last.end);
      return range;
    });
  }

  #chosen() {
    return this.#ranges(this.#matches.slice(this.#index, this.#index + 1));
  }

  #paint() {
    if (!CSS.highlights) return; // an older browser still counts the matches and scrolls to them
    const found = new Highlight();
    for (const paragraph of [...this.#visible].flatMap((sheet) => sheet.paragraphs)) {
      for (const range of this.#ranges(this.#byParagraph.get(paragraph) ?? [])) found.add(range);
    }
    CSS.highlights.set("match", found);
    CSS.highlights.set("chosen", Object.assign(new Highlight(...this.#chosen()), { priority: 1 }));
  }
}
