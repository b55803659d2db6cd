// The fields of one turn.

class TurnFields {
  #shown = {};

  constructor(onInput) {
    const time = () => html("input", { type: "number", min: 0, step: "any", required: true });
    this.inputs = {
      language: html("input", { list: "languages", spellcheck: "false", autocomplete: "off" }),
      speaker: html("input", { list: "speakers", dir: "auto", autocomplete: "off", maxlength: 200 }),
      text: html("textarea", { rows: 5, dir: "auto" }),
      start: time(),
      end: time(),
    };
    for (const input of Object.values(this.inputs)) input.addEventListener("input", onInput);
    this.speakers = html("datalist", { id: "speakers" });
    const languages = Object.entries(server.languages).map(([tag, name]) =>
      html("option", { value: tag }, name),
    );
    this.lists = [html("datalist", { id: "languages" }, languages), this.speakers];
  }

  show(turn, turns) {
    for (const [name, input] of Object.entries(this.inputs)) {
      const value = turn[name] ?? "";
      if (input.value !== String(value)) input.value = value; // or the caret would move
      this.#shown[name] = input.value;
    }
    this.inputs.text.lang = turn.language ?? "";
    const names = new Set(turns.map((each) => each.speaker).filter(Boolean));
    this.speakers.replaceChildren(...[...names].map((name) => html("option", { value: name })));
  }

  /** What the listener has altered, or null. */
  get changes() {
    const altered = Object.entries(this.inputs).filter(([name, input]) => input.value !== this.#shown[name]);
    const valueOf = (input) => (input.type === "number" && input.value ? input.valueAsNumber : input.value);
    return altered.length ? Object.fromEntries(altered.map(([name, input]) => [name, valueOf(input)])) : null;
  }

  set(name, value) {
    this.inputs[name].value = value;
    this.inputs[name].dispatchEvent(new Event("input"));
  }

  /** The caret's place, in code points, in the text as it will be saved: with single spaces. */
  get caret() {
    const { value, selectionStart } = this.inputs.text;
    return [
      ...value
        .slice(0, selectionStart)
        .replace(/[ \t\n]+/g, " ")
        .trimStart(),
    ].length;
  }
}
