// The whole report, put together from its parts.

const KEY_HELP = [
  ["Space", "Play or pause"],
  ["J  L", "Back or forward five seconds"],
  ["← → ↑ ↓", "In the text: move by word or paragraph"],
  ["Enter", "In the text: play from this word"],
  ["/", "Search. Enter finds the next match, Esc goes to it"],
  ["U", "Next unsure place; with Shift, the one before"],
  ["C", "Show the current word"],
];

/** The data with each paragraph pointing at its language's record, and a colour for each language. */
function linked(data) {
  const languages = data.languages.map((language, rank) => ({
    ...language,
    colour: language.tag ? `colour-${rank % COLOURS}` : "colour-none",
  }));
  const byTag = new Map(languages.map((language) => [language.tag, language]));
  const paragraphs = data.paragraphs.map((paragraph, index) => ({
    ...paragraph,
    index,
    language: byTag.get(paragraph.language),
  }));
  return { ...data, languages, paragraphs };
}

function heading({ title, model, duration, languages, paragraphs, warnings }) {
  const speakers = new Set(paragraphs.map((paragraph) => paragraph.speaker).filter(Boolean)).size;
  const facts = [
    duration > 0 && clock(duration),
    speakers > 0 && count(speakers, "speaker"),
    model && `model ${model}`,
  ];
  const labelled = languages.some((language) => language.tag);
  const shares = languages
    .filter((language) => labelled && language.seconds > 0)
    .map((language) =>
      html(
        "li",
        { title: `${clock(language.seconds)} of speech` },
        badge(language),
        html("span", {}, language.name),
        html("strong", {}, percent(language.share)),
      ),
    );
  return html(
    "header",
    {},
    html(
      "div",
      {},
      html("h1", {}, html("bdi", {}, title)),
      html("p", { class: "facts" }, facts.filter(Boolean).join(" · ")),
    ),
    html("ul", { class: "shares", "aria-label": "Each language's share of the speech" }, shares),
    warnings.length > 0 &&
      html(
        "details",
        { class: "warnings" },
        html("summary", {}, count(warnings.length, "warning")),
        html(
          "ul",
          {},
          warnings.map((warning) => html("li", {}, warning)),
        ),
      ),
  );
}

function keyList(meanings) {
  const rows = meanings.flatMap(([keys, effect]) => [
    html(
      "dt",
      {},
      keys.split(/ +/).map((key) => html("kbd", {}, key)),
    ),
    html("dd", {}, effect),
  ]);
  return html("dl", { class: "keys" }, rows);
}

function keyHelp() {
  const dialog = html(
    "dialog",
    { "aria-label": "Keys" },
    keyList(KEY_HELP),
    html(
      "p",
      {},
      "A dotted line marks an unsure word. A dashed code with a question mark, and a thin bar on the timeline, mark an unsure language. Tinted words are in another language than their paragraph.",
    ),
    html("button", { onclick: () => dialog.close() }, "Close"),
  );
  return dialog;
}

function shortcut(event, { player, text, search, help }) {
  const { target, key, shiftKey } = event;
  if (event.defaultPrevented || event.altKey || event.ctrlKey || event.metaKey) return;
  if (target.closest("input:not([type=range]), textarea, select, dialog")) return;
  if (key === " " && target.closest("button, summary")) return;
  const action = {
    " ": () => player.toggle(),
    j: () => player.skip(-1),
    l: () => player.skip(1),
    u: () => text.nextDoubt(shiftKey ? -1 : 1),
    c: () => text.showCurrent(),
    "/": () => (search.input.focus(), search.input.select()),
    "?": () => help.showModal(),
  }[key.toLowerCase()];
  if (!action) return;
  event.preventDefault();
  action();
}

function drawReport(report, player) {
  const tools = html("div", { class: "tools" });
  const text = new TranscriptText(report, player, () => ({
    top: tools.getBoundingClientRect().bottom,
    bottom: player.element.getBoundingClientRect().top,
  }));
  const search = new Search(report, text);
  const help = keyHelp();
  fill(tools, {}, [
    search.element,
    text.doubts.length > 0 &&
      html(
        "button",
        { class: "doubts", title: "Go to the next unsure place", onclick: () => text.nextDoubt(1) },
        text.doubts.length.toLocaleString("en"),
        " ",
        html("span", { class: "unsure" }, "unsure"),
      ),
    iconButton("locate", "Show the current word", () => text.showCurrent()),
    iconButton("keys", "Keys", () => help.showModal()),
  ]);
  const view = html(
    "div",
    { class: "report" },
    html("button", { class: "skip", onclick: () => text.focus() }, "Skip to the text"),
    heading(report),
    report.duration > 0 && report.paragraphs.length > 0 && new Timeline(report, player).element,
    tools,
    text.element,
    player.element,
    help,
  );
  player.backdrop = strip(report.paragraphs, report.duration);
  const onKey = (event) => shortcut(event, { player, text, search, help });
  document.addEventListener("keydown", onKey, { signal: report.signal });
  return { view, text };
}

/**
 * Draw the result of Python's `view_data` in `root`. Give the returned `player` a recording with
 * `load(blobOrUrl)`, or let the reader choose one with `ask(reason)`. `update(data)` shows another
 * transcript of the same recording, which plays on. `unmount()` takes it all away.
 * `root` gets a "pick" event, with the paragraph's index as its detail, when the reader moves to a word.
 */
function mountReport(root, data) {
  const player = new Player(data.duration);
  let listeners = null;
  const mounted = {
    player,
    text: null,
    update(data) {
      listeners?.abort();
      listeners = new AbortController();
      const { view, text } = drawReport({ ...linked(data), signal: listeners.signal }, player);
      root.replaceChildren(view);
      mounted.text = text;
    },
    unmount() {
      listeners.abort();
      player.audio.pause();
      root.replaceChildren();
    },
  };
  mounted.update(data);
  return mounted;
}
