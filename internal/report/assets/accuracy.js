import { byId, choice, element, setCurrent } from "./layout.js";

/**
 * @typedef {{how: string, text: string}} Step
 * @typedef {{text: string, cost: number, errors: Record<string, number>, overall: number, derivations?: Step[][]}} Program
 * @typedef {{culprit: string, cause: string, input: string[], computed: string, truth: string}} Diagnosis
 * @typedef {{inputs: number[][], before: number[], after: number[]}} Samples
 * @typedef {{name: string, verdict: string, error?: string, variables?: string[], precision: string, points: Record<string, number>,
 *   original: Program, improved?: Program, frontier?: Program[], diagnosis?: Diagnosis, samples: Samples}} Formula
 */

const KINDS = { bits: "All bit patterns", ordinary: "Ordinary sizes, 1e-3 to 1e3", special: "Special points" };
const PLOT = { width: 520, height: 230, left: 34, right: 30, top: 10, bottom: 40 };
/** The number of points of a plot's mean curve, and of labels under it. */
const BINS = 48, TICKS = 7;

/** @type {Formula[]} */
const formulas = JSON.parse(byId("data").textContent ?? "");

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {(Node | string)[]} children
 */
function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  made.append(...children);
  return made;
}

/** @param {number} fraction of the way across a plot */
const across = (fraction) => PLOT.left + fraction * (PLOT.width - PLOT.left - PLOT.right);
/** @param {number} fraction of the way up a plot */
const up = (fraction) => PLOT.height - PLOT.bottom - fraction * (PLOT.height - PLOT.top - PLOT.bottom);

/**
 * Makes a plot whose vertical axis is bits of error.
 * @param {string} axis
 * @param {number} most
 * @param {[number, string][]} ticks
 * @param {SVGElement[]} marks
 */
function plot(axis, most, ticks, marks) {
  const levels = [0, 0.25, 0.5, 0.75, 1].flatMap((level) => [
    shape("path", { class: "grid", d: `M${across(0)} ${up(level)}H${across(1)}` }),
    shape("text", { class: "level", x: across(0) - 6, y: up(level) + 4 }, String(level * most)),
  ]);
  return shape("svg", { viewBox: `0 0 ${PLOT.width} ${PLOT.height}`, role: "img", "aria-label": `Bits of error against ${axis}` },
    ...levels, ...marks,
    ...ticks.map(([at, label]) => shape("text", { x: across(at), y: up(0) + 16 }, label)),
    shape("text", { class: "axis", x: across(0.5), y: PLOT.height - 5 }, axis));
}

/** @param {number} x */
function brief(x) {
  const isPlain = x === 0 || (Math.abs(x) >= 1e-3 && Math.abs(x) < 1e4);
  return isPlain ? String(Number(x.toPrecision(3))) : x.toExponential(0).replace("+", "");
}

/**
 * Plots the error against one input. The points are evenly spaced in its order,
 * so that ordinary sizes get as much room as the hundreds of other decades.
 * @param {Formula} formula
 * @param {string} name
 * @param {number} variable
 */
function errorPlot({ samples, precision, improved }, name, variable) {
  const most = precision === "binary32" ? 32 : 64;
  const order = [...samples.inputs.keys()].sort((a, b) => samples.inputs[a][variable] - samples.inputs[b][variable]);
  const last = Math.max(1, order.length - 1);
  /** @type {("before" | "after")[]} */
  const sides = improved ? ["before", "after"] : ["before"];
  const marks = sides.flatMap((side) => {
    const errors = order.map((point) => samples[side][point] / most);
    const size = Math.ceil(errors.length / BINS);
    const curve = [];
    for (let start = 0; start < errors.length; start += size) {
      const bin = errors.slice(start, start + size);
      curve.push(`${across((start + (bin.length - 1) / 2) / last)} ${up(bin.reduce((a, b) => a + b) / bin.length)}`);
    }
    return [
      shape("path", { class: `dots ${side}`, d: errors.map((error, i) => `M${across(i / last).toFixed(1)} ${up(error).toFixed(1)}h0`).join("") }),
      shape("path", { class: `curve ${side}`, d: `M${curve.join("L")}` }),
    ];
  });
  /** @type {[number, string][]} */
  const ticks = Array.from({ length: TICKS }, (_, i) => i / (TICKS - 1))
    .map((at) => [at, brief(samples.inputs[order[Math.round(at * (order.length - 1))]][variable])]);
  return plot(name, most, ticks, marks);
}

/** @param {string} text */
const code = (text) => element("div", "code", ...text.split("\n").map((line) => element("div", "line", line)));
/** @param {string} text */
const heading = (text) => element("h3", "", text);

/** @param {Formula} formula */
function errorTable({ points, original, improved }) {
  const programs = improved ? [original, improved] : [original];
  const row = (/** @type {string} */ tag, /** @type {string[]} */ cells) => element("tr", "", ...cells.map((cell) => element(tag, "", cell)));
  return element("table", "",
    row("th", ["Inputs", "Points", ...(improved ? ["Before", "After"] : ["Error"])]),
    ...Object.entries(KINDS).filter(([kind]) => points[kind])
      .map(([kind, label]) => row("td", [label, String(points[kind]), ...programs.map((program) => program.errors[kind].toFixed(2))])));
}

/** @param {Formula} formula */
function diagnosisText({ diagnosis, variables = [] }) {
  if (!diagnosis) return [];
  const where = variables.map((name, i) => `${name} = ${diagnosis.input[i]}`).join(", ");
  return [
    element("p", "fault", "At fault is ", element("code", "", diagnosis.culprit), `: ${diagnosis.cause}.`),
    element("p", "faint", `${where ? `At ${where} the` : "The"} result is ${diagnosis.computed}, and the truth ${diagnosis.truth}.`),
  ];
}

/** @param {Formula} formula */
function frontierSection({ frontier = [], original, improved }) {
  if (frontier.length < 2) return [];
  const programs = [original, ...frontier];
  const cost = 4 * Math.ceil(Math.max(...programs.map((program) => program.cost)) / 4);
  const most = 4 * Math.ceil(Math.max(0.1, ...programs.map((program) => program.overall)) / 4);
  const at = (/** @type {Program} */ program) => ({ cx: across(program.cost / cost), cy: up(program.overall / most) });
  const role = (/** @type {Program} */ program) => (program.text === original.text ? "original" : program.text === improved?.text ? "chosen" : "");
  const marks = [
    shape("path", { class: "curve faint", d: `M${frontier.map((program) => `${at(program).cx} ${at(program).cy}`).join("L")}` }),
    ...programs.map((program) => shape("circle", { ...at(program), r: 5, class: { original: "before", chosen: "after", "": "faint" }[role(program)] })),
  ];
  const list = frontier.map((program) => element("details", "",
    element("summary", "", `Cost ${program.cost}, ${program.overall.toFixed(2)} bits `, element("span", "faint", role(program))), code(program.text)));
  return [heading("Accuracy against cost"), element("div", "cards",
    plot("cost", most, [0, 0.25, 0.5, 0.75, 1].map((share) => [share, String(share * cost)]), marks), element("div", "frontier", ...list))];
}

/** @param {Formula} formula */
function derivationSection({ improved }) {
  const derivations = (improved?.derivations ?? []).filter((steps) => steps.length > 1);
  if (derivations.length === 0) return [];
  return [heading("Derivation"), ...derivations.map((steps, i) => {
    const details = element("details", "derivation",
      element("summary", "", steps.slice(1).map((step) => step.how).join(", then ")),
      element("ol", "steps", ...steps.map((step) => element("li", "", element("span", "faint", step.how), code(step.text)))));
    details.toggleAttribute("open", i === 0);
    return details;
  })];
}

/** @param {Formula} formula */
function sections(formula) {
  if (formula.error) return [heading("Error"), code(formula.error)];
  const { original, improved, variables = [] } = formula;
  const plots = variables.map((name, i) => errorPlot(formula, name, i));
  const legend = improved ? [element("span", "before", "╌ before"), " and ", element("span", "after", "— after"), ". "] : [];
  return [
    element("div", "cards",
      element("div", "", heading("Original"), code(original.text), ...diagnosisText(formula), heading("Mean bits of error"), errorTable(formula)),
      ...(improved ? [element("div", "improved", heading("Improved"), code(improved.text))] : [])),
    ...(plots.length ? [heading("Bits of error against each input"),
      element("p", "faint", ...legend, "The points are evenly spaced in order of the input."), element("div", "cards plots", ...plots)] : []),
    ...frontierSection(formula),
    ...derivationSection(formula),
  ];
}

/** @param {number} index */
function show(index) {
  const formula = formulas[index];
  setCurrent("formulas", index);
  byId("title").textContent = formula.name;
  byId("verdict").textContent = [formula.verdict, formula.precision].filter(Boolean).join(", ");
  byId("sections").replaceChildren(...sections(formula));
  byId("sections").scrollTop = 0;
}

/** @param {Formula} formula */
function figures({ error, original, improved }) {
  if (error) return [element("span", "figure bad", "failed")];
  const after = improved ? [element("span", "figure good", `→ ${improved.overall.toFixed(1)}`)] : [];
  return [element("span", "figure faint", original.overall.toFixed(1)), ...after];
}

byId("formulas").append(...formulas.map((formula, index) => choice(formula.name, figures(formula), () => show(index))));
show(0);
