// Plots of the bits of error.
import { element, shape } from "./layout.js";

/** @typedef {{inputs: number[][], before: number[], after: number[]}} Samples */

const PLOT = { width: 520, height: 230, left: 34, right: 30, top: 10, bottom: 40 };
/** The number of points of a plot's mean curve, and of labels under it. */
const BINS = 48, TICKS = 7;

/** @param {number} fraction of the way across a plot */
export const across = (fraction) => PLOT.left + fraction * (PLOT.width - PLOT.left - PLOT.right);
/** @param {number} fraction of the way up a plot */
export const up = (fraction) => PLOT.height - PLOT.bottom - fraction * (PLOT.height - PLOT.top - PLOT.bottom);

/**
 * Makes a plot whose vertical axis is bits of error.
 * @param {string} axis
 * @param {number} most
 * @param {[number, string][]} ticks
 * @param {SVGElement[]} marks
 */
export function plot(axis, most, ticks, marks) {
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
 * @param {Samples} samples
 * @param {number} most is the top of the axis, in bits
 * @param {boolean} improved
 * @param {string} name
 * @param {number} variable
 */
export function errorPlot(samples, most, improved, name, variable) {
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
      shape("path", { class: `dots ${side} ${order.length < BINS ? "few" : ""}`, d: errors.map((error, i) => `M${across(i / last).toFixed(1)} ${up(error).toFixed(1)}h0`).join("") }),
      shape("path", { class: `curve ${side}`, d: `M${curve.join("L")}` }),
    ];
  });
  /** @type {[number, string][]} */
  const ticks = Array.from({ length: Math.min(TICKS, order.length) }, (_, i) => i / Math.min(TICKS - 1, last))
    .map((at) => [at, brief(samples.inputs[order[Math.round(at * (order.length - 1))]][variable])]);
  return plot(name, most, ticks, marks);
}

/** @param {boolean} improved */
export function plotLegend(improved) {
  const curves = improved ? [element("span", "before", "╌ before"), " and ", element("span", "after", "— after"), ". "] : [];
  return element("p", "faint", ...curves, "The points are evenly spaced in order of the input.");
}
