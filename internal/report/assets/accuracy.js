import { byId, choice, element, setCurrent, shape } from "./layout.js";
import { across, errorPlot, plot, plotLegend, up } from "./plot.js";

/**
 * @typedef {{how: string, text: string}} Step
 * @typedef {{text: string, cost: number, errors: Record<string, number>, overall: number, derivations?: Step[][]}} Program
 * @typedef {{culprit: string, cause: string, input: string[], computed: string, truth: string}} Diagnosis
 * @typedef {import("./plot.js").Samples} Samples
 * @typedef {{name: string, verdict: string, error?: string, variables?: string[], precision: string, points: Record<string, number>,
 *   original: Program, improved?: Program, frontier?: Program[], diagnosis?: Diagnosis, samples: Samples}} Formula
 */

const KINDS = { bits: "All bit patterns", ordinary: "Ordinary sizes, 1e-3 to 1e3", special: "Special points" };

/** @type {Formula[]} */
const formulas = JSON.parse(byId("data").textContent ?? "");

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
  const plots = variables.map((name, i) => errorPlot(formula.samples, formula.precision === "binary32" ? 32 : 64, improved !== undefined, name, i));
  return [
    element("div", "cards",
      element("div", "", heading("Original"), code(original.text), ...diagnosisText(formula), heading("Mean bits of error"), errorTable(formula)),
      ...(improved ? [element("div", "improved", heading("Improved"), code(improved.text))] : [])),
    ...(plots.length ? [heading("Bits of error against each input"),
      plotLegend(improved !== undefined), element("div", "cards plots", ...plots)] : []),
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
