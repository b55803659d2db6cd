// Start-up of the self-contained page. The text is drawn before the browser has read the sound below it.

async function embeddedSound(elements) {
  const parts = [];
  for (const element of elements) {
    const binary = atob(element.textContent);
    const bytes = new Uint8Array(binary.length);
    for (let index = 0; index < binary.length; index++) bytes[index] = binary.charCodeAt(index);
    parts.push(new Blob([bytes]));
    await parts.at(-1).slice(0, 1).arrayBuffer(); // a pause for input that, unlike a timer, a hidden tab does not stretch
  }
  return new Blob(parts, { type: elements[0].type });
}

const { player } = mountReport(
  document.getElementById("report"),
  JSON.parse(document.getElementById("data").textContent),
);

/** An address that ends in #t=83.5 opens the page at that second. */
function goToAddress() {
  const seconds = location.hash.match(/^#t=(\d+(?:\.\d+)?)$/)?.[1];
  if (seconds) player.seek(Number(seconds));
}

window.addEventListener("hashchange", goToAddress);
document.addEventListener("DOMContentLoaded", async () => {
  const elements = document.querySelectorAll("script.sound");
  if (elements.length) player.load(await embeddedSound(elements));
  else player.ask("This page holds no sound.");
  goToAddress();
});
