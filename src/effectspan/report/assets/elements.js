// Building the page. Text is only ever appended as text, and the page's policy refuses anything else.

const byId = (id) => document.getElementById(id);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== undefined) element.setAttribute(name, value);
  }
  element.append(...present(children));
  return element;
}

const present = (children) => children.flat(3).filter((child) => child || child === 0);
const show = (element, ...children) => element.replaceChildren(...present(children));
const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const number = (value) => value.toLocaleString("en");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

// One failure in a thousand is never shown as 100%.
function percent(rate) {
  if (rate > 0.99 && rate < 1) return ">99%";
  return rate > 0 && rate < 0.01 ? "<1%" : `${Math.round(rate * 100)}%`;
}

const timeFormat = (options) => new Intl.DateTimeFormat(undefined, options);
const fullTime = timeFormat({ dateStyle: "medium", timeStyle: "medium" });
const shortTime = timeFormat({ month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });

function duration(milliseconds) {
  const seconds = milliseconds / 1000;
  if (seconds < 1) return `${Math.round(milliseconds)} ms`;
  if (seconds < 60) return `${seconds.toFixed(1)} s`;
  return seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

const CHART = { height: 216, top: 12, bottom: 190, left: 42 };
// A frame that is hidden or collapsed has no width.
const chartWidth = (id) => Math.max(200, byId(id).clientWidth);

function chart(width, label, ticks, ...marks) {
  const grid = ticks.map(([y, text]) => [
    svg("line", { class: "grid", x1: CHART.left, x2: width, y1: y, y2: y }),
    svg("text", { x: CHART.left - 8, y: y + 4, "text-anchor": "end" }, text),
  ]);
  const size = { width, height: CHART.height, viewBox: `0 0 ${width} ${CHART.height}` };
  return svg("svg", { ...size, class: "chart", role: "img", "aria-label": label }, grid, marks);
}

// A chart's values as a table, for those who have no pointer to hover with.
function numbers(id, columns, rows) {
  const line = (tag, values) => html("tr", {}, ...values.map((value) => html(tag, {}, value)));
  const body = html("tbody", {}, ...rows.map((row) => line("td", row)));
  show(byId(id), html("table", {}, html("thead", {}, line("th", columns)), body));
  byId(id).parentElement.hidden = !rows.length;
}

const axisLabel = (x, text, anchor = "middle") => svg("text", { x, y: CHART.bottom + 19, "text-anchor": anchor }, text);
const polyline = (points) => points.map(([x, y]) => `${x.toFixed(1)},${y.toFixed(1)}`).join(" ");

// Arrow keys move among a group's buttons, so that the whole group is one stop for Tab.
function roving(group) {
  const steps = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity };
  const buttons = [...group.querySelectorAll("button")];
  const stopAt = (stop) => buttons.forEach((button) => (button.tabIndex = button === stop ? 0 : -1));
  stopAt(buttons.at(-1));
  group.addEventListener("focusin", (event) => stopAt(event.target));
  group.addEventListener("keydown", (event) => {
    if (!(event.key in steps)) return;
    event.preventDefault();
    buttons.at(Math.max(0, Math.min(buttons.length - 1, buttons.indexOf(event.target) + steps[event.key]))).focus();
  });
  return group;
}
