import { byId, choice, control, element, setCurrent } from "./layout.js";
import { FlameGraph, percent } from "./flame.js";
import { SourceView, margin } from "./source.js";

/**
 * @typedef {{index: number, name: string, value: number}} Neighbour
 * @typedef {{name: string, file?: string, line?: number, module?: string, self: number, total: number, callers: Neighbour[], callees: Neighbour[]}} Profiled
 * @typedef {{file: string, line: number, function: string, self: number, total: number}} Line
 */

/**
 * @type {{headline: string, notes: string[], total: number, functions: Profiled[], lines: Line[], flame: import("./flame.js").Flame,
 *   amounts: {self: string, total: string}[], sources: Record<string, string[] | null>}}
 */
const data = JSON.parse(byId("data").textContent ?? "");
const sources = new Map(Object.entries(data.sources));
const share = (/** @type {number} */ value) => percent(value, data.total);
const graph = new FlameGraph(byId("flame"), data.flame, show);

/** @type {{file?: string, view?: SourceView}} */
let shown = {};

/** @param {string} file */
function openFile(file) {
  const costs = new Map(data.lines.filter((line) => line.file === file).map((line) => [line.line, line]));
  const view = new SourceView(byId("source"), file, sources.get(file), [...costs.keys()], (row, line) => {
    const { self = 0, total = 0 } = costs.get(line) ?? {};
    row.prepend(margin("self", self ? share(self) : "", self / data.total), margin("total faint", total ? share(total) : ""));
  });
  byId("file").textContent = view.title;
  return view;
}

/** @param {Profiled} profiled */
function showSource({ name, file, line, callers }) {
  const costliest = data.lines.find((each) => each.file === file && each.function === name);
  if (file && (costliest || sources.has(file))) {
    if (file !== shown.file) shown = { file, view: openFile(file) };
    shown.view?.reveal(costliest?.line ?? line ?? 1);
    return;
  }
  shown = {};
  byId("file").textContent = "";
  const advice = callers.length ? " Its cost is charged to the lines that call it." : "";
  byId("source").replaceChildren(element("p", "notice", `There is no source of yours for this function.${advice}`));
}

/**
 * @param {string} id
 * @param {string} title
 * @param {Neighbour[]} neighbours
 * @param {number} total
 */
function showNeighbours(id, title, neighbours, total) {
  const buttons = neighbours.slice(0, 4).map(({ index, value }) => {
    const button = element("button", "", `${data.flame.names[index]} `, element("span", "faint", percent(value, total)));
    button.onclick = () => pick(index);
    return button;
  });
  byId(id).replaceChildren(element("span", "faint", buttons.length ? title : ""), ...buttons);
}

/** @param {number} index */
function show(index) {
  const profiled = data.functions[index];
  const { self, total } = data.amounts[index];
  setCurrent("functions", index);
  byId("title").textContent = byId("title").title = profiled.name;
  byId("summary").textContent = `self ${self} (${share(profiled.self)}), total ${total} (${share(profiled.total)}), in ${profiled.file ?? profiled.module ?? "no file"}`;
  showNeighbours("callers", "Called by", profiled.callers, profiled.total);
  showNeighbours("callees", "Calls", profiled.callees, profiled.total);
  showSource(profiled);
}

/** @param {number} index */
function pick(index) {
  show(index);
  graph.mark((other) => other === index);
}

function find() {
  const wanted = control("filter").value.toLowerCase();
  const matches = data.functions.map(({ name }) => name.toLowerCase().includes(wanted));
  matches.forEach((isMatch, index) => byId("functions").children[index].toggleAttribute("hidden", !isMatch));
  graph.mark((index) => wanted !== "" && matches[index]);
}

byId("headline").textContent = data.headline;
byId("notes").append(...data.notes.map((note) => element("p", "bad", note)));
data.functions.forEach(({ self, total }, index) => {
  const figures = [element("span", "figure", share(self)), element("span", "figure faint", share(total))];
  byId("functions").append(choice(data.flame.names[index], figures, () => pick(index)));
});
byId("filter").oninput = find;
if (data.functions.length > 0) show(Math.max(0, data.flame.own.indexOf(true)));
