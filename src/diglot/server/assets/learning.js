// "Learn from my corrections": what there is to learn from, and what came of it.

function lessonRow({ title, measure, before, after, kept, note }) {
  const figure = (value) =>
    html("td", { class: "number" }, value == null ? "–" : `${(100 * value).toFixed(1)}%`);
  const about = [title, measure && html("p", { class: "facts" }, measure)];
  const outcome = [
    kept !== null && html("strong", {}, kept ? "Learned" : "Not changed"),
    note && html("p", { class: "facts" }, note),
  ];
  return html(
    "tr",
    {},
    html("th", { scope: "row" }, about),
    figure(before),
    figure(after),
    html("td", {}, outcome),
  );
}

function lessonTable(lessons) {
  const headings = ["Part", "Before", "After", "Result"].map((name) => html("th", { scope: "col" }, name));
  return html(
    "table",
    {},
    html("thead", {}, html("tr", {}, headings)),
    html("tbody", {}, lessons.map(lessonRow)),
  );
}

function learningStatus({ status, step, error }) {
  return {
    running: `Learning: ${step}`,
    learned: "The profile has learned. New recordings will use it.",
    known: "The profile has learned from these corrections already.",
    unchanged: "The profile is as it was.",
    undone: "Undone. The profile is as it was before.",
    stopped: "The server stopped while it was learning. The profile is as it was.",
    failed: `Learning failed, and the profile is as it was: ${error}`,
  }[status];
}

function learningCard(signal) {
  const material = html("p", { class: "facts" });
  const status = html("p", { role: "status" });
  const results = html("div", { class: "lessons" });
  const act = (path) => () => ask("POST", path).then(refresh, tell);
  const learn = button("Learn from my corrections", act("/learning"), { class: "primary", disabled: true });
  const undo = button("Undo learning", act("/learning/undo"), { hidden: true });
  const draw = whenChanged(({ checked, latest, can_undo: canUndo }) => {
    const running = latest?.status === "running";
    material.textContent = checked.turns
      ? `You have checked ${count(checked.turns, "turn")}: the language of ${checked.language}, the words of ${checked.text} and the speaker of ${checked.speaker}.`
      : "Correct or confirm some turns of a recording, and diglot can learn your languages, words and voices.";
    learn.disabled = running || !checked.turns;
    undo.hidden = !canUndo;
    status.textContent = latest ? learningStatus(latest) : "";
    results.replaceChildren(
      latest?.lessons.length && latest.status !== "undone" ? lessonTable(latest.lessons) : "",
    );
  });
  const refresh = () =>
    poll(async () => {
      const state = await ask("GET", "/learning", null, signal);
      draw(state);
      return state.latest?.status === "running";
    }, signal);
  refresh();
  const parts = [
    html("h2", {}, "Learning"),
    material,
    html("div", { class: "row" }, learn, undo),
    status,
    results,
  ];
  return { refresh, element: html("section", { class: "card learning", "aria-label": "Learning" }, parts) };
}
