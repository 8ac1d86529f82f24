import { byId, choice, control, element, setCurrent } from "./layout.js";

/**
 * @typedef {{keep?: number, drop?: number, add?: string[]}} Edit
 * @typedef {{pass: string, edits?: Edit[]}} Step
 * @typedef {{file: string, symbol: string, name: string, steps: Step[]}} FunctionHistory
 * @typedef {{kind: "kept" | "added" | "removed", text: string, number: number, counterpart?: string}} Row
 */

/** Unchanged lines shown on each side of a change. */
const CONTEXT = 4;
/** The most lines drawn at a time, so that a huge function stays quick. */
const BATCH = 2000;
const TOKEN = /;.*|[%@]?"(?:[^"\\]|\\.)*"|[%@!^]?[-\w.$]+|\s+|./g;

/** @type {{functions: FunctionHistory[], summaries: Record<string, string>}} */
const { functions, summaries } = JSON.parse(byId("data").textContent ?? "");
const shown = { function: -1, step: 0, marked: "" };

/** @param {Step} step */
function countChanges(step) {
  const counts = { added: 0, removed: 0 };
  for (const edit of step.edits ?? []) {
    counts.added += edit.add?.length ?? 0;
    counts.removed += edit.drop ?? 0;
  }
  return counts;
}

/**
 * Applies a step to the lines before it.
 * @param {string[]} before
 * @param {Step} step
 */
function applyStep(before, step) {
  /** @type {Row[]} */
  const rows = [];
  let taken = 0;
  let number = 0;
  for (const { keep = 0, drop = 0, add = [] } of step.edits ?? [{ keep: before.length }]) {
    for (let i = 0; i < keep; i++) rows.push({ kind: "kept", text: before[taken++], number: ++number });
    const dropped = before.slice(taken, (taken += drop));
    const [oldLines, newLines] = [byDefinedName(dropped), byDefinedName(add)];
    for (const text of dropped) rows.push({ kind: "removed", text, number: 0, counterpart: newLines.get(subject(text)) });
    for (const text of add) rows.push({ kind: "added", text, number: ++number, counterpart: oldLines.get(subject(text)) });
  }
  return rows;
}

/**
 * Returns what a line is about, by which its old and new forms are paired: the name that it defines, or its operation.
 * @param {string} line
 */
const subject = (line) => line.trimStart().split(/[: ]/, 1)[0];

/** @param {string[]} lines */
function byDefinedName(lines) {
  /** @type {Map<string, string | undefined>} */
  const found = new Map();
  for (const line of lines) found.set(subject(line), found.has(subject(line)) ? undefined : line);
  return found;
}

/**
 * @param {FunctionHistory} history
 * @param {number} index
 */
function rowsAt(history, index) {
  /** @type {string[]} */
  let lines = [];
  // The input is shown as it is, and not as added to nothing.
  for (const step of history.steps.slice(0, Math.max(index, 1))) {
    if (step.edits) lines = applyStep(lines, step).filter((row) => row.kind !== "removed").map((row) => row.text);
  }
  return applyStep(lines, index === 0 ? { pass: "" } : history.steps[index]);
}

/**
 * @param {string} token
 * @param {boolean} leads whether it starts an instruction's operation
 * @param {Set<string>} labels
 */
function tokenClass(token, leads, labels) {
  if (token[0] === "%") return "value";
  if (token[0] === "@") return "symbol";
  if (/^[;!^]/.test(token)) return "comment";
  if (leads) return "operation";
  if (labels.has(token)) return "label";
  if (/^(?:[if]\d+|ptr|tuple)(?:x\d+)?$/.test(token)) return "type";
  return /^(?:-?\d|"|true$|false$|undef$)/.test(token) ? "constant" : "";
}

/**
 * @param {Row} row
 * @param {Set<string>} labels
 */
function drawRow(row, labels) {
  const gutter = { kept: `${row.number}  `, added: `${row.number} +`, removed: "−" }[row.kind];
  const line = element("div", `line ${row.kind}`, element("span", "gutter", gutter));
  const tokens = row.text.match(TOKEN) ?? [];
  const others = row.counterpart === undefined ? undefined : new Set(row.counterpart.match(TOKEN));
  const isInstruction = row.text.startsWith(" ");
  const operation = !isInstruction ? -1 : tokens[1]?.[0] === "%" ? tokens.indexOf("=") + 2 : 1;
  tokens.forEach((token, i) => {
    const kind = tokenClass(token, i === operation, labels);
    const differs = others !== undefined && !others.has(token);
    if (!kind && !differs) return line.append(token);
    const span = element("span", differs ? `${kind} differs` : kind, token);
    if (["value", "symbol", "label"].includes(kind)) {
      span.dataset.name = token;
      span.classList.toggle("marked", token === shown.marked);
    }
    line.append(span);
  });
  return line;
}

/**
 * Returns a button that draws rows in its place.
 * @param {string} text
 * @param {() => Node} draw
 */
function fold(text, draw) {
  const button = element("button", "fold", text);
  button.onclick = () => button.replaceWith(draw());
  return button;
}

/**
 * @param {Row[]} rows
 * @param {Set<string>} labels
 * @param {boolean[]} folded by row, whether it is far from any change
 */
function drawRows(rows, labels, folded) {
  const drawn = document.createDocumentFragment();
  let at = 0;
  while (at < rows.length && drawn.childNodes.length < BATCH) {
    let end = at;
    while (folded[end]) end++;
    if (end - at > 2) {
      const hidden = rows.slice(at, end);
      drawn.append(fold(`⋯ ${hidden.length} unchanged lines`, () => drawRows(hidden, labels, [])));
      at = end;
    } else {
      drawn.append(drawRow(rows[at++], labels));
    }
  }
  if (at < rows.length) {
    drawn.append(fold(`⋯ ${rows.length - at} more lines`, () => drawRows(rows.slice(at), labels, folded.slice(at))));
  }
  return drawn;
}

function drawListing() {
  const all = rowsAt(functions[shown.function], shown.step);
  const labels = new Set(all.map((row) => /^("[^"]*"|[^\s:]+):/.exec(row.text)?.[1] ?? ""));
  const folded = all.map(() => true);
  all.forEach((row, i) => row.kind === "kept" || folded.fill(false, Math.max(i - CONTEXT, 0), i + CONTEXT + 1));
  if (control("whole").checked || !folded.includes(false)) folded.fill(false);
  const wanted = all.map((row) => row.kind !== "removed" || control("removed").checked);
  byId("listing").replaceChildren(drawRows(all.filter((_, i) => wanted[i]), labels, folded.filter((_, i) => wanted[i])));
}

function drawFunctions() {
  functions.forEach((history, index) => {
    const sizes = history.steps.map(countChanges);
    const last = sizes.reduce((size, { added, removed }) => size + added - removed, 0);
    const figure = element("span", "figure faint", `${sizes[0].added} → ${last}`);
    figure.title = "Lines before and after";
    byId("functions").append(choice(history.name, [figure], () => show(index, 0)));
  });
}

function drawSteps() {
  const buttons = functions[shown.function].steps.map((step, index) => {
    const { added, removed } = countChanges(step);
    const figures = [];
    if (index > 0 && added > 0) figures.push(element("span", "figure good", `+${added}`));
    if (removed > 0) figures.push(element("span", "figure bad", `−${removed}`));
    const button = choice(step.pass, figures, () => show(shown.function, index));
    button.classList.toggle("faint", !step.edits);
    button.hidden = !step.edits && !control("idle").checked;
    return button;
  });
  byId("steps").replaceChildren(...buttons);
}

/**
 * @param {number} functionIndex
 * @param {number} stepIndex
 */
function show(functionIndex, stepIndex) {
  const isAnother = functionIndex !== shown.function;
  Object.assign(shown, { function: functionIndex, step: stepIndex });
  if (isAnother) drawSteps();
  setCurrent("functions", functionIndex);
  setCurrent("steps", stepIndex);
  const { name, file, steps } = functions[functionIndex];
  const { pass } = steps[stepIndex];
  byId("title").textContent = name;
  byId("summary").textContent = stepIndex === 0 ? `As read from ${file}` : `After ${pass}: ${summaries[pass] ?? ""}`;
  drawListing();
  if (isAnother || !control("whole").checked) byId("listing").scrollTo(0, 0);
  history.replaceState(null, "", `#${functionIndex}.${stepIndex}`);
}

function showAddressed() {
  const [functionIndex, stepIndex] = location.hash.slice(1).split(".").map(Number);
  if (functions[functionIndex]?.steps[stepIndex]) show(functionIndex, stepIndex);
  else show(0, 0);
}

/** @param {KeyboardEvent} event */
function stepByKey(event) {
  const direction = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (!direction || event.target === byId("filter") || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  const { steps } = functions[shown.function];
  let index = shown.step + direction;
  while (steps[index] && !steps[index].edits && !control("idle").checked) index += direction;
  if (steps[index]) show(shown.function, index);
}

/** @param {MouseEvent} event */
function markName(event) {
  const name = /** @type {HTMLElement} */ (event.target).dataset.name;
  if (!name) return;
  shown.marked = name === shown.marked ? "" : name;
  for (const span of byId("listing").querySelectorAll("[data-name]")) {
    span.classList.toggle("marked", span.textContent === shown.marked);
  }
}

function filterFunctions() {
  const wanted = control("filter").value.toLowerCase();
  functions.forEach(({ name, symbol }, index) => {
    byId("functions").children[index].toggleAttribute("hidden", !`${name}\n${symbol}`.toLowerCase().includes(wanted));
  });
}

if (functions.length === 0) {
  byId("listing").append(element("p", "notice", "The program defines no function."));
} else {
  drawFunctions();
  showAddressed();
  addEventListener("hashchange", showAddressed);
  addEventListener("keydown", stepByKey);
  byId("listing").onclick = markName;
  byId("filter").oninput = filterFunctions;
  byId("whole").onchange = byId("removed").onchange = drawListing;
  byId("idle").onchange = () => {
    drawSteps();
    setCurrent("steps", shown.step);
  };
}
