// Polls /state and draws it. What the program says only ever becomes text nodes and titles, never markup.

const historySeconds = 60;
const history = [];          // Rates between one state and the next.
const collapsed = new Set();
let latest = null;
let knownPids = null;        // In the tree before this one.
let order = "by_mailbox";
let paused = false;

const byId = id => document.getElementById(id);
const compact = new Intl.NumberFormat("en", {notation: "compact", maximumSignificantDigits: 3}).format;
const exact = new Intl.NumberFormat("en", {maximumFractionDigits: 0}).format;
const percent = share => `${Math.round(100 * share)}%`;

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.filter(child => child));
  return node;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function remember(state) {
  const seconds = state.time - latest.time;
  const growth = (now, before = now) => Math.max(now - before, 0) / seconds;
  const [now, before] = [state.totals, latest.totals];
  history.push({
    time: state.time,
    messages: growth(now.messages, before.messages),
    drops: growth(now.drops, before.drops),
    crashes: growth(now.crashes, before.crashes),
    load: now.busy.map((busy, worker) => Math.min(growth(busy, before.busy[worker]), 1)),
  });
  while (history[0].time < state.time - historySeconds) history.shift();
}

function drawTotals() {
  const totals = latest.totals;
  const rates = history.at(-1) ?? {};
  const tile = (title, value, rising) =>
    html("div", {}, html("dt", {}, title),
         html("dd", {class: rising ? "rising" : "", title: exact(value)}, (value < 1e5 ? exact : compact)(value)));
  byId("totals").replaceChildren(
    tile("Processes", totals.processes), tile("Messages a second", rates.messages ?? 0), tile("Queued", totals.queued),
    tile("Timers", totals.timers), tile("Dropped", totals.drops, rates.drops),
    tile("Crashes", totals.crashes, rates.crashes), tile("Restarts", totals.restarts));
}

// Each of `series` reads one line's value from an entry of the history.
function drawChart(box, series, top, format) {
  const [width, height, left] = [box.clientWidth, box.clientHeight, 44];
  const span = Math.max(latest.time - (history[0] ?? latest).time, 10);
  const x = time => width - 2 - (latest.time - time) / span * (width - 2 - left);
  const y = value => 8 + (1 - value / top) * (height - 28);
  const chart = svg("svg", {width, height},
    svg("text", {x: left, y: height - 4}, `${Math.round(span)} s ago`),
    svg("text", {x: width, y: height - 4, "text-anchor": "end"}, "now"));
  for (const value of [0, top / 2, top]) {
    chart.append(svg("line", {x1: left, x2: width, y1: y(value), y2: y(value)}),
                 svg("text", {x: left - 8, y: y(value) + 4, "text-anchor": "end"}, format(value)));
  }
  for (const [index, read] of history.length > 0 ? series.entries() : []) {
    const points = history.map(entry => `${x(entry.time)},${y(read(entry) ?? 0)}`).join(" ");
    const floor = `${x(latest.time)},${y(0)} ${x(history[0].time)},${y(0)}`;
    chart.append(svg("g", {class: `series${index % 6}`},
                     series.length <= 2 && svg("polygon", {points: `${points} ${floor}`}), svg("polyline", {points})));
  }
  box.replaceChildren(chart);
}

function drawCharts() {
  const peak = Math.max(10, ...history.map(entry => entry.messages));
  const decade = 10 ** Math.floor(Math.log10(peak));
  drawChart(byId("throughput"), [entry => entry.messages], Math.ceil(peak / decade) * decade, compact);

  const {busy, workers} = latest.totals;
  const shown = [...busy.keys()].filter(index => index < workers || history.some(entry => entry.load[index] > 0));
  drawChart(byId("load"), shown.map(index => entry => entry.load[index]), 1, percent);
  byId("legend").replaceChildren(...shown.slice(0, 6).map((index, colour) =>
    html("span", {class: `series${colour}`},
         `${index < workers ? "worker" : "spare"} ${index}: ${percent(history.at(-1)?.load[index] ?? 0)}`)));
}

function titleOf(process) {
  return html("span", {class: process.state ? `state ${process.state}` : "", title: process.label},
    html("span", {class: "label"}, process.label || process.name || "process"), html("span", {class: "pid"}, process.pid));
}

function waitOf(process) {
  const place = process.line > 0 && `${process.file.split("/").at(-1)}:${process.line}`;
  const types = process.waits_for.join(" or ");
  return html("td", {title: `${types}\n${place ? `${process.file}:${process.line}` : ""}`.trim()},
    process.waits_in ?? process.state, place && html("span", {class: "faint"}, process.waits_in ? " at " : " since "),
    place && html("code", {}, place), types && html("span", {class: "faint"}, " for "), types && html("code", {}, types));
}

function drawProcesses() {
  const rows = latest[order];
  byId("shown").textContent = `${rows.length} of ${exact(latest.totals.processes)}`;
  byId("processes").replaceChildren(...rows.map(process => html("tr", {},
    html("td", {}, titleOf(process)),
    html("td", {class: `number ${process.queued >= 100 ? "backlog" : ""}`,
                title: process.mail.map(({type, count}) => `${exact(count)} ${type}`).join("\n")}, exact(process.queued)),
    html("td", {class: "number"}, exact(process.rate)), waitOf(process))));
}

function drawTree() {
  const pids = new Set();
  const item = process => {
    pids.add(process.pid);
    const line = html(process.children ? "summary" : "span",
      {class: `node ${knownPids && !knownPids.has(process.pid) ? "new" : ""}`}, titleOf(process),
      process.queued >= 100 && html("span", {class: "backlog"}, `${exact(process.queued)} queued`));
    if (!process.children) return html("li", {}, line);
    line.onclick = () => collapsed.delete(process.pid) || collapsed.add(process.pid);
    return html("li", {}, html("details", collapsed.has(process.pid) ? {} : {open: ""}, line, list(process)));
  };
  const byLabel = (one, other) => !!one.children - !!other.children ||
                                  one.label.localeCompare(other.label, "en", {numeric: true});
  const list = ({children, more}) => html("ul", {}, ...children.sort(byLabel).map(item),
                                          more > 0 && html("li", {class: "node faint"}, `and ${exact(more)} more`));
  byId("tree").replaceChildren(latest.tree.children ? list(latest.tree)
                                                    : html("p", {class: "empty"}, "No process is supervised."));
  knownPids = pids;
}

function drawCrashes() {
  const rows = latest.crashes.map(crash => html("tr", {},
    html("td", {}, html("time", {}, new Date(1000 * crash.time).toLocaleTimeString("en-GB"))),
    html("td", {}, titleOf(crash)), html("td", {class: "reason"}, crash.reason)));
  const none = html("tr", {}, html("td", {class: "empty", colspan: 3}, "None since the observer started."));
  byId("crashes").replaceChildren(...(rows.length > 0 ? rows : [none]));
}

function show(state) {
  if (state.os_pid !== latest?.os_pid) history.length = 0;
  else if (state.time > latest.time) remember(state);
  latest = state;
  byId("program").textContent = `${state.program}, pid ${state.os_pid}`;
  document.title = `${state.program} · errand observer`;
  for (const draw of [drawTotals, drawCharts, drawTree, drawProcesses, drawCrashes]) draw();
}

function setStatus(kind, text) {
  byId("status").className = kind;
  byId("status").textContent = text;
}

async function refresh() {
  const state = await fetch("state", {signal: AbortSignal.timeout(30_000)}).then(reply => reply.json()).catch(() => null);
  if (paused) return;
  if (!state) return setStatus("lost", "No answer; still trying");
  setStatus("live", "Live");
  show(state);
}

for (const id of ["by_mailbox", "by_activity"]) {
  byId(id).onclick = () => {
    byId(order).ariaPressed = false;
    byId(order = id).ariaPressed = true;
    if (latest) drawProcesses();
  };
}
byId("pause").onclick = () => {
  byId("pause").ariaPressed = paused = !paused;
  setStatus("", paused ? "Paused" : "Connecting");
};
addEventListener("resize", () => latest && drawCharts());

for (;;) {
  if (!paused && !document.hidden) await refresh();
  await new Promise(resolve => setTimeout(resolve, 1000));
}
