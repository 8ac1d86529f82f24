// A flame graph, with callers above their callees.
import { element } from "./layout.js";

/**
 * The nodes are in preorder; names and own are by function.
 * @typedef {{names: string[], own: boolean[], functions: number[], depths: number[], values: number[], total: number}} Flame
 */

/**
 * @param {number} part
 * @param {number} whole
 */
export const percent = (part, whole) => `${((100 * part) / (whole || 1)).toFixed(1)}%`;

const ROOT = -1;
const ROW_HEIGHT = 20;
const NARROWEST = 1 / 600;

export class FlameGraph {
  /**
   * @param {HTMLElement} container
   * @param {Flame} flame
   * @param {(functionIndex: number) => void} choose is told of each function that the reader zooms to
   */
  constructor(container, flame, choose) {
    this.container = container;
    this.flame = flame;
    this.choose = choose;
    this.zoomed = ROOT;
    /** @type {(functionIndex: number) => boolean} */
    this.isMarked = () => false;
    // The frames that are drawn, by node.
    /** @type {Map<number, HTMLElement>} */
    this.frames = new Map();
    /** @type {number[]} */
    this.parents = [];
    // Where each node starts, in the unit of the values.
    /** @type {number[]} */
    this.starts = [];
    const open = [ROOT];
    const next = [0];
    flame.depths.forEach((depth, node) => {
      this.parents.push(open[depth]);
      this.starts.push(next[depth]);
      open[depth + 1] = node;
      next[depth + 1] = next[depth];
      next[depth] += flame.values[node];
    });
    container.onkeydown = (event) => this.moveByKey(event);
    this.draw();
  }

  /** @param {number} node */
  depth(node) {
    return node === ROOT ? -1 : this.flame.depths[node];
  }

  /**
   * @param {number} node
   * @param {number} left
   * @param {number} width
   */
  addFrame(node, left, width) {
    const { names, own, functions, values, total } = this.flame;
    const [name, share] = node === ROOT ? ["all", "100%"] : [names[functions[node]], percent(values[node], total)];
    const frame = element("button", node !== ROOT && own[functions[node]] ? "frame own" : "frame", name);
    frame.classList.toggle("caller", this.depth(node) < this.depth(this.zoomed));
    frame.classList.toggle("marked", node !== ROOT && this.isMarked(functions[node]));
    const shade = [...name].reduce((hash, letter) => (hash * 31 + letter.charCodeAt(0)) % 101, 0) / 100;
    frame.style.cssText = `left: ${100 * left}%; width: ${100 * width}%; top: ${ROW_HEIGHT * (this.depth(node) + 1)}px; --shade: ${shade}`;
    frame.title = frame.ariaLabel = `${name}: ${share}`;
    frame.dataset.share = share;
    frame.tabIndex = node === this.zoomed ? 0 : -1;
    frame.onclick = () => this.zoom(node);
    this.frames.set(node, frame);
  }

  draw() {
    const { depths, values, total } = this.flame;
    const { zoomed } = this;
    this.frames.clear();
    const path = [zoomed];
    while (path[0] !== ROOT) path.unshift(this.parents[path[0]]);
    for (const node of path) this.addFrame(node, 0, 1);
    const [start, whole] = zoomed === ROOT ? [0, total] : [this.starts[zoomed], values[zoomed]];
    let deepest = this.depth(zoomed);
    for (let node = zoomed + 1; depths[node] > this.depth(zoomed); node++) {
      if (values[node] < whole * NARROWEST) continue;
      this.addFrame(node, (this.starts[node] - start) / whole, values[node] / whole);
      deepest = Math.max(deepest, depths[node]);
    }
    const rows = element("div", "frames");
    for (const frame of this.frames.values()) rows.append(frame);
    rows.style.height = `${ROW_HEIGHT * (deepest + 2)}px`;
    this.container.replaceChildren(rows);
  }

  /** @param {number} node */
  zoom(node) {
    this.zoomed = node;
    this.draw();
    this.frames.get(node)?.focus();
    if (node !== ROOT) this.choose(this.flame.functions[node]);
  }

  /** @param {(functionIndex: number) => boolean} isMarked */
  mark(isMarked) {
    this.isMarked = isMarked;
    for (const [node, frame] of this.frames) frame.classList.toggle("marked", node !== ROOT && isMarked(this.flame.functions[node]));
  }

  /** @param {KeyboardEvent} event */
  moveByKey(event) {
    const nodes = [...this.frames.keys()];
    const node = nodes.find((each) => this.frames.get(each) === event.target);
    if (node === undefined || event.altKey || event.ctrlKey || event.metaKey) return;
    const row = nodes.filter((each) => this.depth(each) === this.depth(node));
    /** @type {Record<string, number | undefined>} */
    const targets = {
      ArrowUp: this.parents[node],
      ArrowDown: nodes.find((each) => this.parents[each] === node),
      ArrowLeft: row[row.indexOf(node) - 1],
      ArrowRight: row[row.indexOf(node) + 1],
    };
    if (event.key === "Escape") this.zoom(ROOT);
    if (!(event.key in targets)) return;
    event.preventDefault();
    this.frames.get(targets[event.key] ?? node)?.focus();
  }
}
