// Small tools that the parts of the report share. Text only ever enters the page as text nodes.

const COLOURS = 8;
const ICONS = {
  play: "M8 5v14l11-7z",
  pause: "M8 5v14M16 5v14",
  up: "M6 15l6-6 6 6",
  down: "M6 9l6 6 6-6",
  plus: "M12 6v12M6 12h12",
  minus: "M6 12h12",
  locate: "M12 2v4M12 18v4M2 12h4M18 12h4M18 12a6 6 0 1 1-12 0a6 6 0 1 1 12 0M12 12h.01",
  search: "M20 20l-4.5-4.5M17 11a6 6 0 1 1-12 0a6 6 0 1 1 12 0",
  keys: "M3 6h18v12H3zM7 10h.01M12 10h.01M17 10h.01M8 14h8",
};

/** Set attributes ("onclick" adds a listener) and append children; both skip null, false and "". */
function fill(node, attributes, children) {
  const given = (value) => value != null && value !== false && value !== "";
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (given(value)) node.setAttribute(name, value);
  }
  for (const child of children.flat()) if (given(child)) node.append(child);
  return node;
}

function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function icon(name) {
  const attributes = { class: `icon icon-${name}`, viewBox: "0 0 24 24", "aria-hidden": "true" };
  return svg("svg", attributes, svg("path", { d: ICONS[name] }));
}

function iconButton(name, label, onclick) {
  return html("button", { class: "square", "aria-label": label, title: label, onclick }, icon(name));
}

function clock(seconds) {
  const whole = Math.floor(seconds);
  const pad = (number) => String(number).padStart(2, "0");
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  return `${hours ? `${hours}:${pad(minutes)}` : minutes}:${pad(whole % 60)}`;
}

function percent(share) {
  if (share > 0 && share < 0.005) return "<1%";
  return share < 1 && share >= 0.995 ? ">99%" : `${Math.round(100 * share)}%`;
}

function count(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

/** The index of the last item whose `start` is not after `start`, or -1. The items are sorted by it. */
function lastFrom(items, start) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (items[middle].start <= start) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

function groupBy(items, key) {
  const groups = new Map();
  for (const item of items) {
    if (!groups.has(key(item))) groups.set(key(item), []);
    groups.get(key(item)).push(item);
  }
  return groups;
}

/** A language's code on its colour, so that colour is never the only sign. */
function badge(language, unsure = false) {
  const title = unsure ? `${language.name}, but unsure` : language.name;
  const attributes = { class: `badge ${language.colour}${unsure ? " doubtful" : ""}`, title };
  return html(
    "span",
    { ...attributes, role: "img", "aria-label": title },
    language.tag ?? "–",
    unsure && "?",
  );
}
