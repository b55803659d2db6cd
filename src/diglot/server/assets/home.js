// The first screen: a new recording, the jobs so far, and learning.

function newRecording(onAdded) {
  const remembered = (name, attributes) => {
    const input = html("input", { ...attributes, oninput: () => sessionStorage.setItem(name, input.value) });
    return Object.assign(input, { value: sessionStorage.getItem(name) ?? "" });
  };
  const languages = remembered("languages", { placeholder: "gl, es", spellcheck: "false" });
  const keywords = remembered("keywords", { placeholder: "Uxía Senlle, A Coruña" });
  const settings = (into) => {
    into.append("languages", languages.value);
    for (const term of keywords.value.split(",")) into.append("keywords", term.trim());
    return into;
  };
  const status = html("p", { class: "facts", role: "status" }, "Audio or video. It stays on this server.");
  const send = async (files) => {
    tell("");
    for (const file of files) {
      const form = settings(new FormData());
      form.append("file", file);
      try {
        const most = server.limits.upload_mb;
        if (file.size > most * 1e6) throw new Error(`${file.name} is over the limit of ${most} MB.`);
        const job = await upload(
          "/jobs",
          form,
          (share) => (status.textContent = `Sending: ${percent(share)}`),
        );
        onAdded(job, files.length === 1);
      } catch (error) {
        tell(error);
      }
    }
    status.textContent = "";
  };
  const picker = html("input", { type: "file", multiple: true, hidden: true });
  picker.onchange = () => send([...picker.files]).then(() => (picker.value = ""));
  const record = () => {
    const query = settings(new URLSearchParams());
    const stamp = new Date().toLocaleString("sv").replaceAll(":", "."); // as 2026-03-01 14.05.00
    query.set("keep", `Microphone ${stamp}`);
    enter((root, signal) => showMicrophone(root, query, signal));
  };
  const zone = html(
    "div",
    { class: "drop" },
    html("strong", {}, "Drop a recording here"),
    html(
      "div",
      { class: "row" },
      button("Choose a file", () => picker.click(), { class: "primary" }),
      button("Use the microphone", record),
    ),
    status,
    picker,
  );
  const hints = [
    field("Languages", languages, "or leave empty to find them"),
    field("Names and terms", keywords, "with commas"),
  ];
  return {
    zone,
    send,
    element: html("section", { class: "card" }, zone, html("div", { class: "pair" }, hints)),
  };
}

function jobRow(job, onDeleted) {
  const { turns, checked } = job.counts;
  const facts = [
    new Date(job.created * 1000).toLocaleString([], { dateStyle: "medium", timeStyle: "short" }),
    job.duration && clock(job.duration),
    job.status === "done" && `${checked} of ${count(turns, "turn")} checked`,
  ];
  const status = html("span", { class: `status ${job.status}` });
  const remove = () => deleteJob(job).then((gone) => gone && onDeleted(), tell);
  const about = [
    html("a", { href: `#/jobs/${job.id}` }, html("bdi", {}, job.name)),
    html("p", { class: "facts" }, facts.filter(Boolean).join(" · ")),
  ];
  const element = html(
    "li",
    {},
    html("div", {}, about),
    status,
    button("Delete", remove, { "aria-label": `Delete ${job.name}` }),
  );
  return { element, status };
}

function showHome(root, signal) {
  const list = html("ul", { class: "jobs" });
  const learning = learningCard(signal);
  let [rows, watching] = [[], null];
  const draw = whenChanged((jobs) => {
    rows = jobs.map((job) => jobRow(job, () => (watch(), learning.refresh())));
    list.replaceChildren(
      ...(rows.length ? rows.map((row) => row.element) : [html("li", { class: "facts" }, "None yet.")]),
    );
  });
  const watch = () => {
    watching?.abort();
    watching = new AbortController();
    poll(
      async () => {
        const jobs = await ask("GET", "/jobs", null, signal);
        draw(jobs.map((job) => ({ ...job, done_s: 0, counts: job.status === "done" && job.counts })));
        jobs.forEach((job, index) => (rows[index].status.textContent = statusOf(job)));
        return jobs.some((job) => !["done", "failed"].includes(job.status));
      },
      AbortSignal.any([signal, watching.signal]),
    );
  };
  const adding = newRecording((job, alone) =>
    alone && !signal.aborted ? (location.hash = `#/jobs/${job.id}`) : watch(),
  );
  const dragging = (event) => {
    event.preventDefault();
    adding.zone.classList.toggle("over", event.type === "dragover");
    if (event.type === "drop") adding.send([...event.dataTransfer.files]);
  };
  for (const type of ["dragover", "dragleave", "drop"]) document.addEventListener(type, dragging, { signal });
  const facts = html(
    "p",
    { class: "facts" },
    `Model ${server.model} · `,
    html("a", { href: "/docs" }, "API"),
  );
  document.title = "diglot";
  root.replaceChildren(
    html(
      "main",
      { class: "home" },
      html("header", {}, html("h1", {}, "diglot"), facts),
      adding.element,
      html("section", { class: "card" }, html("h2", {}, "Recordings"), list),
      learning.element,
    ),
  );
  watch();
}
