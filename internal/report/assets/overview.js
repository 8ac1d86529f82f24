import { byId, choice, element, setCurrent } from "./layout.js";
import { FlameGraph, percent } from "./flame.js";
import { SourceView, margin } from "./source.js";
import { compact, findingPanel, loopPanel, remarkText } from "./panels.js";

/**
 * @typedef {import("./panels.js").Place} Place
 * @typedef {{self?: number, total?: number, count?: number, bits?: number}} Figures
 * @typedef {{loops: import("./panels.js").Loop[], remarks: import("./panels.js").Remark[], findings: import("./panels.js").Finding[]}} Details
 */

/**
 * @type {Details & {advice: (Place & {topic: string, title: string, detail: string})[], method: string, notes: string[], headline: string,
 *   files: {path: string, share: number, lines: Record<number, Figures>}[], model?: string, gigahertz?: number,
 *   never_ran: (Place & {last_line: number, lines: number, function?: string})[],
 *   flame: import("./flame.js").Flame, starts: Place[] | null, sources: Record<string, string[] | null>}}
 */
const data = JSON.parse(byId("data").textContent ?? "");
/** The most entries of a list in the sidebar. */
const LONGEST_LIST = 100;

/**
 * The file on show, with what its lines open to, and the line that the reader is at.
 * @type {{path?: string, view?: SourceView, details: Map<number, Details>, line: number}}
 */
let shown = { details: new Map(), line: 0 };

/** @param {string} path */
function detailsIn(path) {
  /** @type {Map<number, Details>} */
  const details = new Map();
  const at = (/** @type {Place} */ { line }) => {
    if (!details.has(line)) details.set(line, { loops: [], remarks: [], findings: [] });
    return /** @type {Details} */ (details.get(line));
  };
  for (const loop of data.loops) if (loop.file === path) at(loop).loops.push(loop);
  for (const remark of data.remarks) if (remark.file === path) at(remark).remarks.push(remark);
  for (const finding of data.findings) if (finding.file === path) at(finding).findings.push(finding);
  return details;
}

/** @param {Details} details */
function panel({ loops, remarks, findings }) {
  const method = `Figures are for one iteration of the assembly, on the model ${data.model}, at the ${data.gigahertz?.toFixed(1)} GHz measured here.`;
  const ofLoops = loops.map((loop, i) => loopPanel(loop, i === 0 ? remarks : [], method));
  const ofRemarks = loops.length || !remarks.length ? [] : [element("h3", "", "The optimizer's remarks"), ...remarks.map(remarkText)];
  return element("div", "panel", ...findings.map(findingPanel), ...ofLoops, ...ofRemarks);
}

/**
 * @param {HTMLElement} row
 * @param {number} line
 * @param {Details} details
 */
function opener(row, line, details) {
  const { loops, remarks, findings } = details;
  const words = [
    ...(findings.length ? [`${findings[0].bits.toFixed(0)} bits lost`] : []),
    ...(loops.length ? [`loop: ${percent(loops.reduce((sum, { share }) => sum + share, 0), 1)}`] : []),
  ];
  const button = element("button", `opener ${findings.length ? "inaccurate" : loops.length ? "hot" : ""}`, words.join(", ") || remarks[0].message.split(":")[0]);
  button.ariaExpanded = "false";
  button.onclick = () => {
    shown.line = line;
    if (button.ariaExpanded === "true") row.nextElementSibling?.remove();
    else row.after(panel(details));
    button.ariaExpanded = String(button.ariaExpanded !== "true");
  };
  return button;
}

/** @param {number} index */
function showFile(index) {
  const { path, lines } = data.files[index];
  const details = detailsIn(path);
  const known = [...Object.keys(lines).map(Number), ...details.keys()];
  setCurrent("files", index);
  const view = new SourceView(byId("source"), path, data.sources[path], known, (row, line) => {
    const { self = 0, total = 0, count, bits } = lines[line] ?? {};
    const counted = margin("count", count === undefined ? "" : compact(count));
    counted.title = count?.toLocaleString("en") ?? "";
    row.prepend(margin("self", self ? percent(self, 1) : "", self), margin("total faint", total ? percent(total, 1) : ""), counted, margin("bits", bits?.toFixed(0) ?? ""));
    row.classList.toggle("unused", count === 0);
    const opens = details.get(line);
    if (opens) row.append(opener(row, line, opens));
  });
  byId("file").textContent = view.title;
  shown = { path, view, details, line: 0 };
}

/**
 * @param {Place} place
 * @param {boolean} open
 */
function goTo({ file, line }, open) {
  const index = data.files.findIndex(({ path }) => path === file);
  if (index < 0) return;
  if (file !== shown.path) showFile(index);
  shown.line = line;
  const button = /** @type {HTMLElement | null | undefined} */ (shown.view?.reveal(line)?.querySelector(".opener"));
  if (open && button?.ariaExpanded === "false") button.click();
  shown.view?.reveal(line); // an open panel may have made room to scroll
  (button ?? byId("source")).focus({ preventScroll: true });
}

/** @param {KeyboardEvent} event */
function stepByKey(event) {
  const direction = { n: 1, p: -1 }[event.key];
  if (!direction || !shown.path || event.altKey || event.ctrlKey || event.metaKey || event.target instanceof HTMLSelectElement) return;
  const ahead = [...shown.details.keys()].filter((line) => (line - shown.line) * direction > 0).sort((a, b) => (a - b) * direction);
  if (ahead.length) goTo({ file: shown.path, line: ahead[0] }, false);
}

/**
 * @template {Place} T
 * @param {string} id
 * @param {T[]} places
 * @param {(place: T) => [string | undefined, string]} describe gives a name and a figure
 */
function fillList(id, places, describe) {
  for (const place of places.slice(0, LONGEST_LIST)) {
    const [name, figure] = describe(place);
    const where = data.files.length > 1 ? `${place.file.split("/").pop()}:${place.line}` : `line ${place.line}`;
    byId(id).append(choice(name ? `${name}, ${where}` : where, [element("span", "figure faint", figure)], () => goTo(place, true)));
  }
  if (places.length > LONGEST_LIST) byId(id).append(element("p", "notice", `and ${places.length - LONGEST_LIST} more`));
}

function drawAdvice() {
  for (const advice of data.advice) {
    const title = element(advice.file ? "button" : "strong", "", `${advice.title}.`);
    title.onclick = () => goTo(advice, true);
    byId("advice").append(element("li", advice.topic, title, element("p", "", advice.detail)));
  }
  if (data.advice.length === 0) byId("advice").replaceWith(element("p", "", "Nothing stands out."));
  byId("notes").append(...data.notes.map((note) => element("p", "bad", note)));
  byId("method").textContent = data.method;
  byId("headline").textContent = data.headline;
}

drawAdvice();
data.files.forEach(({ path, share }, index) => byId("files").append(choice(path, [element("span", "figure faint", percent(share, 1))], () => showFile(index))));
fillList("loops", data.loops, (loop) => [loop.function, percent(loop.share, 1)]);
fillList("findings", data.findings, (finding) => [finding.function, `${finding.bits.toFixed(0)} bits`]);
fillList("unused", data.never_ran, (stretch) => [stretch.function, stretch.lines === 1 ? "1 line" : `${stretch.lines} lines`]);
new FlameGraph(byId("flame"), data.flame, (index) => {
  const { file, line } = data.starts?.[index] ?? {};
  const number = data.files.findIndex(({ path }) => path === file);
  if (number >= 0 && file !== shown.path) showFile(number);
  if (number >= 0) shown.view?.reveal(line ?? 1);
});
addEventListener("keydown", stepByKey);
if (data.files.length > 0) showFile(0);
const firstAdvised = data.advice.find(({ file }) => file);
if (firstAdvised) goTo(firstAdvised, true);
