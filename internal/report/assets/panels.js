// What a line of the report opens to.
import { element } from "./layout.js";
import { percent } from "./flame.js";
import { errorPlot, plotLegend } from "./plot.js";
import { margin } from "./source.js";

/**
 * @typedef {{file: string, line: number}} Place
 * @typedef {Place & {applied: boolean, message: string}} Remark
 * @typedef {{text: string, line?: number, share?: number, aside?: boolean, carried?: boolean}} Instruction
 * @typedef {Place & {function: string, share: number, call_share?: number, callee?: string, iterations?: number, measured_nanoseconds?: number,
 *   measured_cycles?: number, predicted_cycles: number, bottleneck: string, advice: string, cycles_without_bottleneck: number, notes: string[],
 *   instructions: Instruction[]}} Loop
 * @typedef {{code: string, diff?: string, obstacle?: string, bits: number, cycles_before: number, cycles_after: number}} Fix
 * @typedef {Place & {function: string, type: string, expression: string, bits: number, mean_bits: number, executions: number, cause: string, explanation: string,
 *   example: {inputs: string[] | null, computed: string, truth: string}, variables: {name: string}[] | null,
 *   points: {inputs: number[], before: number, after: number}[] | null, fix?: Fix, advice?: string}} Finding
 */

/** @param {number} count */
export const compact = (count) => (count < 1e5 ? String(count) : count.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 }));
/** @param {number} value */
const rounded = (value) => String(Number(value.toPrecision(3)));
/** @param {(Node | string)[]} words */
const paragraph = (...words) => element("p", "", ...words);
/** @param {string[][]} pairs of a figure and what it is */
const measures = (pairs) => element("div", "measures", ...pairs.map(([value, name]) => element("div", "", element("strong", "", value), name)));

/**
 * @param {string} label
 * @param {HTMLElement[]} lines
 */
function codeBox(label, lines) {
  const box = element("div", "code");
  for (const line of lines) box.append(line);
  Object.assign(box, { tabIndex: 0, role: "region", ariaLabel: label });
  return box;
}

/** @param {Remark} remark */
export const remarkText = ({ applied, message }) =>
  element("p", "remark", element("strong", applied ? "good" : "", applied ? "Done: " : "Not done: "), `${message}.`);

/**
 * @param {Loop} loop
 * @param {Remark[]} remarks
 * @param {string} method says where the figures come from
 */
export function loopPanel(loop, remarks, method) {
  const { iterations = 0, measured_cycles: cycles = 0, measured_nanoseconds: nanoseconds = 0, call_share: calls = 0 } = loop;
  const measured = iterations ? [[rounded(cycles), `measured (${rounded(nanoseconds)} ns)`], [compact(iterations), "iterations"]] : [];
  const assembly = loop.instructions.map(({ text, line, share = 0, aside, carried }) => element("div", "line",
    margin("", share ? percent(share, 1) : "", share / loop.share), element("span", "gutter", String(line ?? "")),
    element("span", aside ? "aside" : carried ? "carried" : "", text)));
  const legend = [
    ...(loop.instructions.some(({ carried }) => carried) ? ["The chain is in red."] : []),
    ...(loop.instructions.some(({ aside }) => aside) ? ["The other paths are in italics."] : []),
  ];
  return element("section", "loop",
    element("h3", "", `Loop in ${loop.function}: ${percent(loop.share, 1)} of the time`),
    element("div", "cards",
      element("div", "",
        measures([[rounded(loop.predicted_cycles), "cycles predicted"], ...measured]),
        ...(calls >= loop.share / 20 ? [paragraph(`${percent(calls, loop.share)} of its time is in the libraries that it calls, chiefly ${loop.callee}; the cycles leave that out.`)] : []),
        element("p", "bottleneck", element("strong", "", "Bottleneck: "), `${loop.bottleneck}. Without that, it would take ${rounded(loop.cycles_without_bottleneck)}. ${loop.advice}`),
        ...remarks.map(remarkText),
        element("p", "faint", [...loop.notes, ...legend, method].join(" "))),
      codeBox("Assembly", assembly)));
}

/** @param {Fix} fix */
function fixSection({ code, diff, obstacle, bits, cycles_before: before, cycles_after: after }) {
  const effect = element("p", "faint", `It leaves at most ${bits.toFixed(1)} bits, and takes ${rounded(after)} cycles in place of ${rounded(before)}.`);
  if (!diff) {
    const lines = code.split("\n").map((line) => element("div", "line", line));
    return [element("h3", "", "Suggestion"), paragraph(`There is no patch: ${obstacle}.`), codeBox("Suggestion", lines), effect];
  }
  const link = Object.assign(document.createElement("a"), { download: "accuracy.patch", href: `data:text/x-diff,${encodeURIComponent(diff)}` });
  link.append("Save");
  const lines = diff.trimEnd().split(/\r?\n/);
  const hunks = lines.slice(lines.findIndex((line) => line.startsWith("@@")));
  const kinds = new Map([["+", "added"], ["-", "removed"], ["@", "faint"]]);
  return [element("h3", "", "Patch", link), codeBox("Patch", hunks.map((line) => element("div", `line ${kinds.get(line[0]) ?? ""}`, line))), effect];
}

/** @param {Finding} finding */
function plots({ variables, points, type, cause, fix }) {
  if (!points?.length) return [];
  const samples = { inputs: points.map(({ inputs }) => inputs), before: points.map(({ before }) => before), after: points.map(({ after }) => after) };
  const names = cause === "accumulation" ? ["terms"] : (variables ?? []).map(({ name }) => name);
  const drawings = names.map((name, index) => errorPlot(samples, type === "float" ? 32 : 64, fix !== undefined, name, index));
  const shown = element("div", "", drawings[0] ?? "");
  const chooser = document.createElement("select");
  chooser.append(...names.map((name) => new Option(name)));
  chooser.ariaLabel = "The input to plot against";
  chooser.onchange = () => shown.replaceChildren(drawings[chooser.selectedIndex]);
  return [element("h3", "", "Bits of error against ", names.length > 1 ? chooser : names.join("")), shown, plotLegend(fix !== undefined)];
}

/** @param {Finding} finding */
export function findingPanel(finding) {
  const { example, variables, fix, advice } = finding;
  const where = (variables ?? []).map(({ name }, i) => `${name} = ${example.inputs?.[i]}`).join(", ");
  return element("section", "finding", element("div", "cards",
    element("div", "",
      element("h3", "", `Up to ${finding.bits.toFixed(0)} bits lost, and ${finding.mean_bits.toFixed(1)} on average`),
      paragraph(element("strong", "", "Cause: "), `${finding.explanation}.`),
      element("p", "faint", `${where ? `At ${where} the` : "The"} result is ${example.computed}, and the truth ${example.truth}.`),
      ...(fix ? fixSection(fix) : [paragraph(advice ?? "")])),
    element("div", "", ...plots(finding))));
}
