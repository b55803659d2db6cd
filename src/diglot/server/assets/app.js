// Which screen is shown. The address names the job, so a reload comes back to it.

let server = null; // what /about says
let shown = null;

/** Leave the screen, and call `show` with the root and a signal that tells when it is left in turn. */
function enter(show) {
  shown?.abort();
  shown = new AbortController();
  show(document.getElementById("app"), shown.signal);
}

function route() {
  const job = location.hash.match(/^#\/jobs\/([0-9a-f]+)$/)?.[1];
  enter(job ? (root, signal) => showJob(root, job, signal) : showHome);
  if (location.hash === "#/learning") document.querySelector(".learning").scrollIntoView();
}

ask("GET", "/about").then((about) => {
  server = about;
  window.addEventListener("hashchange", route);
  route();
}, tell);
