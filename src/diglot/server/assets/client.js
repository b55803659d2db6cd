// Talking to the server, and the small parts that the screens share.

const POLL_MS = 700;

/** The answer's JSON. A refusal throws an Error with the server's message, `code` and `status`. */
async function ask(method, path, body, signal) {
  const json = body && { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } };
  const response = await fetch(path, { method, signal, ...json }).catch((error) => {
    throw signal?.aborted ? error : new Error("The server cannot be reached.");
  });
  return answerOf(response.status, await response.text());
}

function answerOf(status, text) {
  if (status === 401) location.reload();
  if (status < 400) return text ? JSON.parse(text) : null;
  const { message, code } = text.startsWith("{") ? JSON.parse(text).error : { message: `Error ${status}` };
  throw Object.assign(new Error(message), { code, status });
}

/** Unlike fetch, this tells how much has been sent. */
function upload(path, form, onShare) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.upload.onprogress = ({ loaded, total }) => onShare(loaded / total);
    request.onload = () => resolve(request);
    request.onerror = () => reject(new Error("The upload was cut off."));
    request.open("POST", path);
    request.send(form);
  }).then((request) => answerOf(request.status, request.responseText));
}

/** Call `step` until it returns false or `signal` aborts. A server that is restarting is waited for. */
async function poll(step, signal) {
  let lost = false;
  while (!signal.aborted) {
    try {
      const again = await step();
      if (lost) tell("");
      if (!again) return;
      lost = false;
    } catch (error) {
      if (signal.aborted) return;
      tell(error);
      if (error.status < 500) return;
      lost = true;
    }
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}

/** Show a problem until it is dismissed, or with "" take it away. */
function tell(problem) {
  const notice = document.getElementById("notice");
  const text = problem.message ?? problem;
  if (text === notice.firstChild?.textContent) return;
  const parts = [html("span", {}, text), html("button", { onclick: () => tell("") }, "Dismiss")];
  notice.replaceChildren(...(text ? parts : []));
}

function button(label, onclick, attributes = {}) {
  return html("button", { type: "button", onclick, ...attributes }, label);
}

function field(label, control, hint) {
  return html("label", {}, html("span", {}, label, hint && html("small", {}, ` ${hint}`)), control);
}

function topBar(...tools) {
  return html("nav", { class: "bar" }, html("a", { href: "#/" }, "← Recordings"), tools);
}

/** Redraw a part only if its data has changed, so that polling leaves the focus alone. */
function whenChanged(draw) {
  let shown = null;
  return (data) => {
    if (shown !== (shown = JSON.stringify(data))) draw(data);
  };
}

async function deleteJob({ id, name }) {
  if (!confirm(`Delete ${name}, with its sound and its corrections?`)) return false;
  await ask("DELETE", `/jobs/${id}`);
  return true;
}
