import { byId, choice, element, setCurrent, shape } from "./layout.js";

/**
 * @typedef {{line: number, text: string, pressure: number[], critical_path?: number, loop_carried?: number,
 *   unknown?: boolean, remark?: string}} Instruction
 * @typedef {{from: number, to: number, distance: number, latency: number, memory?: boolean,
 *   critical_path?: boolean, loop_carried?: boolean}} Dependence
 * @typedef {{file: string, line: number, source?: string, function?: string, cycles: number, throughput: number,
 *   front_end: number, critical_path: number, loop_carried: number, limit: string, bottleneck: string,
 *   cycles_without_bottleneck: number, advice: string, notes: string[], ports: string[], pressure: number[],
 *   instructions: Instruction[], dependences: Dependence[]}} Loop
 */

/** @type {{cpu: string, validation: string, loops: Loop[]}} */
const { cpu, validation, loops } = JSON.parse(byId("data").textContent ?? "");

/** The height of a row in loops.css, and the most that an arc of the graph swings out. */
const ROW_HEIGHT = 22;
const SWING = 56;

/** @param {Loop} loop */
const place = (loop) => (loop.source ?? `${loop.file}:${loop.line}`) + (loop.function ? ` in ${loop.function}` : "");

/** @param {Loop} loop */
function showVerdict(loop) {
  byId("cycles").textContent = loop.cycles.toFixed(2);
  /** @type {[string, string, number][]} */
  const bounds = [["ports", "Ports", loop.throughput], ["front end", "Front end", loop.front_end], ["chain", "Carried chain", loop.loop_carried]];
  byId("bounds").replaceChildren(...bounds.flatMap(([limit, name, cycles]) => {
    const bar = element("div", limit === loop.limit ? "bar limit" : "bar");
    bar.style.width = `${100 * cycles / loop.cycles}%`;
    return [element("span", "faint", name), bar, element("span", "figure", cycles.toFixed(2))];
  }));
  byId("words").replaceChildren(
    element("p", "", element("b", "", "Bottleneck: "), `${loop.bottleneck}.`),
    element("p", "", element("b", "", "Without it: "), `${loop.cycles_without_bottleneck.toFixed(2)} cycles. ${loop.advice}`),
    ...loop.notes.map((note) => element("p", "faint", note)));
}

/**
 * @param {Loop} loop
 * @param {number[]} loads
 * @param {number} hottest
 */
function heatCells(loop, loads, hottest) {
  return loads.map((cycles, port) => {
    const isLimit = loop.limit === "ports" && loop.pressure[port] >= loop.throughput;
    const cell = element("td", isLimit ? "heat limit" : "heat", cycles ? cycles.toFixed(2) : "");
    cell.style.setProperty("--heat", String(cycles / hottest));
    return cell;
  });
}

/**
 * Draws a dependence beside its rows: on the left within an iteration, on the right between iterations.
 * @param {Loop} loop
 * @param {Dependence} d
 */
function arc(loop, d) {
  const side = d.distance ? 1 : -1;
  const spread = d.from === d.to ? 9 : 0;
  const [start, end] = [d.from, d.to].map((row) => (row + 0.5) * ROW_HEIGHT);
  const [edge, reach] = [4, 10 + Math.min(SWING, 14 * Math.sqrt(Math.abs(d.to - d.from)) + spread)].map((x) => SWING + side * x);
  const title = shape("title", {});
  title.textContent = `line ${loop.instructions[d.from].line} to line ${loop.instructions[d.to].line}: latency ${d.latency}` +
    (d.memory ? ", through memory" : "") + (d.distance ? `, ${d.distance} iteration${d.distance > 1 ? "s" : ""} later` : "");
  const curve = `M${edge},${start} C${reach},${start + spread} ${reach},${end - spread} ${edge},${end}`;
  const head = `m${side * 5},-3 L${edge},${end} l${side * 5},3`;
  const role = d.loop_carried ? "carried" : d.critical_path ? "critical" : "";
  return shape("path", { class: `${role} ${d.distance ? "later" : ""}`, d: `${curve} ${head}` }, title);
}

/**
 * @param {Loop} loop
 * @param {HTMLElement[]} rows
 */
function graphCell(loop, rows) {
  const arcs = loop.dependences.map((d) => arc(loop, d));
  const graph = shape("svg", { width: 2 * SWING, height: rows.length * ROW_HEIGHT, role: "img", "aria-label": "Dependence graph" });
  arcs.forEach((path) => graph.append(path));
  rows.forEach((row, i) => {
    graph.append(shape("circle", { cx: SWING, cy: (i + 0.5) * ROW_HEIGHT, r: 2.5 }));
    row.onmouseover = (event) => {
      graph.classList.toggle("pointing", !graph.contains(/** @type {Node} */ (event.target)));
      loop.dependences.forEach((d, j) => arcs[j].classList.toggle("touched", d.from === i || d.to === i));
    };
    row.onmouseleave = () => graph.classList.remove("pointing");
  });
  const cell = element("td", "graph", graph);
  cell.setAttribute("rowspan", String(rows.length));
  return cell;
}

/** @param {Loop} loop */
function showTable(loop) {
  const hottest = loop.instructions.reduce((most, i) => Math.max(most, ...i.pressure), 0.01);
  const rows = loop.instructions.map((i) => element("tr", "",
    element("td", "faint", String(i.line)),
    element("td", i.unknown ? "text bad" : "text", i.text, element("span", "faint", i.remark ? `  (${i.remark})` : "")),
    element("td", "critical", String(i.critical_path ?? "")),
    element("td", "carried", String(i.loop_carried ?? "")),
    ...heatCells(loop, i.pressure, hottest)));
  rows[0].prepend(graphCell(loop, rows));
  const headings = ["Dependences", "Line", "Instruction", "CP", "LCD", ...loop.ports];
  const body = element("tbody", "");
  rows.forEach((row) => body.append(row));
  byId("table").replaceChildren(
    element("thead", "", element("tr", "", ...headings.map((name, i) => element("th", i === 0 || i === 2 ? "text" : "", name)))),
    body,
    element("tfoot", "", element("tr", "", element("td", ""), element("td", ""), element("td", "text", "Total"),
      element("td", "critical", String(loop.critical_path)), element("td", "carried", String(loop.loop_carried)),
      ...heatCells(loop, loop.pressure, loop.cycles))));
}

/** @param {number} index */
function showLoop(index) {
  setCurrent("loops", index);
  byId("title").textContent = place(loops[index]);
  showVerdict(loops[index]);
  showTable(loops[index]);
  byId("loop").scrollTo(0, 0);
}

byId("model").textContent = `${cpu}: ${validation}`;
loops.forEach((loop, i) => {
  const name = place(loop).replace(/^[^:]*\//, "");
  byId("loops").append(choice(name, [element("span", "figure", loop.cycles.toFixed(2))], () => showLoop(i)));
});
byId("empty").hidden = loops.length > 0;
byId("loop").hidden = loops.length === 0;
if (loops.length > 0) showLoop(0);
