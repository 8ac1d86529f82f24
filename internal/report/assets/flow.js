import { layOut } from "./graph.js";
import { byId, choice, control, element, setCurrent, shape } from "./layout.js";

/**
 * @typedef {"in" | "out"} Side
 * @typedef {{name: string, code: string[], successors: number[], parent: number, reachable: boolean, solved: boolean,
 *   in: number[], out: number[], points: (number[] | null)[] | null}} Block
 * @typedef {{block: number, in: number[], out: number[], changed: boolean, queued: number[], worklist: number[], waiting: number}} Step
 * @typedef {{name: string, facts: string[], blocks: Block[], worklist: number[], steps: Step[]}} FlowFunction
 * @typedef {{text: string, kind: string, fact?: number}} Word
 * @typedef {{caption: string, lines: number, y: number, side?: Side, point?: number, code?: string}} Row
 * @typedef {{width: number, height: number, successors: number[], columns: number, rows: Row[]}} Card
 */

const LINE = 17;
const PADDING = 8;
const HEAD = 24;
/** The most characters and lines of facts in a box. The rest show when it is clicked. */
const COLUMNS = 52;
const MOST_LINES = 6;
/** @type {Record<string, string>} */
const CAPTIONS = { dominators: "dom", frontiers: "DF", loops: "loops" };
/** Fitting stops where text would be too small to read, and where it would be needlessly large. */
const [LEAST_SCALE, MOST_SCALE] = [0.72, 1.3];

/** @type {{functions: FlowFunction[], analysis: {name: string, meaning: string, equations: string, backward: boolean, label: string}}} */
const { functions, analysis } = JSON.parse(byId("data").textContent ?? "");
const onTree = analysis.name === "frontiers";
const factsAreBlocks = analysis.label !== "" && analysis.name !== "cfg";
/** Step 0 is the first guess, and the one after the last is the result. */
const shown = { function: -1, step: 0, block: -1, fact: -1 };
/** @type {{id: string, cards: Card[], groups: SVGElement[], edges: {from: number, to: number, path: SVGElement}[]}[]} */
let drawings = [];

const current = () => functions[shown.function];
const isResult = () => shown.step > current().steps.length;
/** @returns {Step | undefined} */
const currentStep = () => current().steps[shown.step - 1];
/** @param {number[]} blocks */
const names = (blocks) => blocks.slice(0, 6).map((block) => current().blocks[block].name).join(", ") + (blocks.length > 6 ? ", …" : "");
/** @type {(text: string, length: number) => string} */
const clip = (text, length) => (text.length > length ? text.slice(0, length - 1) + "…" : text);

const characterWidth = (() => {
  const context = /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));
  context.font = `120px ${getComputedStyle(document.body).getPropertyValue("--mono")}`;
  return context.measureText("0").width / 10;
})();

/**
 * Spells a set, with what it has gained and lost since it was another.
 * @param {number[]} facts
 * @param {number[]} before
 * @returns {Word[]}
 */
function spell(facts, before = facts) {
  const [has, had] = [new Set(facts), new Set(before)];
  const all = [...facts, ...before.filter((fact) => !has.has(fact))];
  if (all.length === 0) return [{ text: "∅", kind: "caption faint" }];
  return all.map((fact) => ({ text: current().facts[fact], fact, kind: !has.has(fact) ? "fact lost" : had.has(fact) ? "fact" : "fact gained" }));
}

/** @param {Word[]} words */
const separatorOf = (words) => (words.some((word) => word.text.includes(",")) ? "; " : ", ");

/**
 * @param {Word[]} words
 * @param {number} columns
 */
function wrap(words, columns) {
  /** @type {Word[][]} */
  const lines = [];
  let used = Infinity;
  for (const [index, word] of words.entries()) {
    if (used + word.text.length >= columns) {
      if (lines.length === MOST_LINES - 1 && index < words.length - 1) return [...lines, [{ text: `and ${words.length - index} more`, kind: "guess" }]];
      lines.push([]);
      used = 0;
    }
    lines[lines.length - 1].push({ ...word, text: clip(word.text, columns - 1) });
    used += word.text.length + 2;
  }
  return lines;
}

/**
 * Sizes a block's box for the most that any step puts in it, so that nothing moves from step to step.
 * @param {Block} block
 * @param {Step[]} visits
 * @param {{facts: boolean, code: boolean, columns: number}} options
 * @returns {Omit<Card, "successors">}
 */
function measure(block, visits, { facts, code, columns }) {
  const card = { width: 0, height: HEAD, columns, rows: /** @type {Row[]} */ ([]) };
  let widest = Math.min(block.name.length, COLUMNS);
  /** @type {(row: Omit<Row, "y" | "lines">, states: Word[][]) => void} */
  const addFacts = (row, states) => {
    const wrapped = states.map((words) => wrap(words, columns));
    const lines = wrapped.reduce((most, each) => Math.max(most, each.length), 1);
    for (const line of wrapped.flat()) widest = Math.max(widest, row.caption.length + line.reduce((sum, word) => sum + word.text.length + 2, -1));
    card.rows.push({ ...row, lines, y: card.height });
    card.height += lines * LINE + 4;
  };
  /** @type {(side: Side, caption: string) => void} */
  const addSide = (side, caption) => addFacts({ side, caption }, [guess(), spell(block[side]), ...visits.map((step, i) => spell(step[side], visits[i - 1]?.[side]))]);
  const hasEnds = facts && !analysis.label && block.solved;
  if (facts && factsAreBlocks) addSide("out", `${CAPTIONS[analysis.name]} `);
  if (hasEnds) addSide("in", "in  ");
  (code ? block.code : []).forEach((text, point) => {
    if (hasEnds && block.points && point > 0) addFacts({ point, caption: "    " }, [spell(block.points[point] ?? [])]);
    card.rows.push({ caption: "", lines: 1, y: card.height, code: clip(text, COLUMNS + 12) });
    card.height += LINE + (block.points || point === block.code.length - 1 ? 4 : 0);
    widest = Math.max(widest, Math.min(text.length, COLUMNS + 12));
  });
  if (hasEnds) addSide("out", "out ");
  card.width = Math.ceil(widest * characterWidth) + 2 * PADDING;
  return card;
}

/** What a block holds before its first visit. */
const guess = () => [{ text: ["dominators", "available", "busy"].includes(analysis.name) ? "all" : "∅", kind: "guess" }];

/**
 * @param {Block} block
 * @param {number} index
 * @param {Card} card
 * @param {{x: number, y: number}} corner
 */
function drawCard(block, index, { width, height, rows }, { x, y }) {
  const group = shape("g", { transform: `translate(${x},${y})`, "data-block": index },
    shape("rect", { class: "body", width, height, rx: 4 }),
    shape("rect", { class: "head", width, height: HEAD, rx: 4 }),
    shape("text", { class: "name", x: width / 2, y: 16, "text-anchor": "middle" }, clip(block.name, COLUMNS)));
  for (const row of rows) {
    if (row.code === undefined) group.append(shape("rect", { class: "band", y: row.y, width, height: row.lines * LINE + 4 }));
    else group.append(shape("text", { class: "code", x: PADDING, y: row.y + 14 }, row.code));
  }
  group.append(shape("rect", { class: "frame", width, height, rx: 4 }), shape("g", { class: "facts" }));
  return group;
}

/**
 * @param {string} id
 * @param {number[][]} successors
 * @param {{facts: boolean, code: boolean, columns: number}} options
 */
function draw(id, successors, options) {
  const { blocks, steps } = current();
  /** @type {Step[][]} */
  const visits = blocks.map(() => []);
  for (const step of steps) visits[step.block].push(step);
  const cards = blocks.map((block, i) => ({ ...measure(block, visits[i], options), successors: successors[i] }));
  const { corners, routes, width, height } = layOut(cards);
  const svg = shape("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": byId(id).previousElementSibling?.textContent ?? "" });
  const edges = routes.map(({ from, to, index, isBack, path, x, y, goesRight }) => {
    if (id === "graph" && successors[from].length === 2 && /^(br|guard) /.test(blocks[from].code[blocks[from].code.length - 1])) {
      svg.append(shape("text", { class: "arm", x: goesRight ? x - 11 : x + 5, y: y + 12 }, "TF"[index]));
    }
    return { from, to, path: svg.appendChild(shape("path", { class: isBack ? "edge back" : "edge", d: path })) };
  });
  const groups = blocks.map((block, i) => svg.appendChild(drawCard(block, i, cards[i], corners[i])));
  byId(id).replaceChildren(svg);
  return { id, cards, groups, edges };
}

function drawFunction() {
  const { blocks } = current();
  /** @type {number[][]} */
  const children = blocks.map(() => []);
  blocks.forEach((block, i) => children[block.parent]?.push(i));
  drawings = [
    draw("graph", blocks.map((block) => block.successors), { facts: true, code: control("code").checked, columns: factsAreBlocks ? 36 : COLUMNS }),
    draw("tree", children, { facts: factsAreBlocks, code: false, columns: 24 }),
  ];
  fit();
}

function fit() {
  for (const { id } of drawings) {
    const [pane, svg] = [byId(id), /** @type {SVGSVGElement} */ (byId(id).firstElementChild)];
    const { width, height } = svg.viewBox.baseVal;
    const across = (pane.offsetWidth - 16) / width;
    const whole = Math.min(across, (pane.offsetHeight - 4) / height, MOST_SCALE);
    // A drawing that must scroll anyway may as well be readable.
    const fitted = whole >= LEAST_SCALE ? whole : Math.max(LEAST_SCALE, Math.min(across, 1));
    const scale = control("fit").checked ? fitted : 1;
    svg.style.width = `${width * scale}px`;
    svg.style.height = `${height * scale}px`;
  }
}

/** Returns a function that spells one side of a block as it stands at the step shown. */
function speller() {
  const { blocks, steps } = current();
  /** @type {Step[][]} */
  const [latest, previous] = [[], []];
  for (const step of steps.slice(0, shown.step)) [previous[step.block], latest[step.block]] = [latest[step.block], step];
  return (/** @type {number} */ block, /** @type {Side} */ side) => {
    if (isResult() || !blocks[block].solved) return spell(blocks[block][side]);
    if (!latest[block]) return guess();
    return spell(latest[block][side], latest[block] === currentStep() ? previous[block]?.[side] : undefined);
  };
}

/**
 * @param {Word[]} words
 * @param {string} separator
 * @param {(kind: string, text: string) => HTMLElement | SVGElement} make
 */
function wordNodes(words, separator, make) {
  return words.flatMap(({ text, kind, fact }, index) => {
    const node = make(fact === shown.fact ? `${kind} marked` : kind, text);
    if (fact !== undefined) node.dataset.fact = String(fact);
    return index > 0 ? [separator, node] : [node];
  });
}

/**
 * @param {Row} row
 * @param {Word[]} words
 * @param {number} columns
 */
function drawFacts(row, words, columns) {
  const lines = wrap(words, columns);
  return lines.map((line, i) => shape("text", { class: row.side ?? "between", x: PADDING, y: row.y + 14 + i * LINE },
    shape("tspan", { class: "caption" }, i === 0 ? row.caption : " ".repeat(row.caption.length)),
    ...wordNodes(line, separatorOf(words), (kind, text) => shape("tspan", { class: kind }, text)),
    i < lines.length - 1 ? separatorOf(words).trim() : ""));
}

/** The blocks that the selected one's facts name, or for loops those in its innermost loop. */
function relatedBlocks() {
  const { blocks } = current();
  const facts = factsAreBlocks && isResult() ? (blocks[shown.block]?.out ?? []) : [];
  if (analysis.name !== "loops") return new Set(facts);
  return new Set(facts.length > 0 ? blocks.flatMap((block, i) => (facts.every((header) => block.out.includes(header)) ? [i] : [])) : []);
}

function paint() {
  const { blocks, worklist } = current();
  const [step, sideOf, related] = [currentStep(), speller(), relatedBlocks()];
  const waiting = new Set(shown.step === 0 ? worklist : [...(step?.worklist ?? []), ...(step?.queued ?? [])]);
  for (const { id, cards, groups, edges } of drawings) {
    blocks.forEach((block, i) => {
      const states = {
        block: true, unreachable: !block.reachable, waiting: waiting.has(i), related: related.has(i),
        current: i === (step?.block ?? shown.block), marked: factsAreBlocks && i === shown.fact,
      };
      groups[i].setAttribute("class", Object.entries(states).flatMap(([name, holds]) => (holds ? name : [])).join(" "));
      groups[i].lastElementChild?.replaceChildren(...cards[i].rows.flatMap((row) => {
        if (row.side) return drawFacts(row, sideOf(i, row.side), cards[i].columns);
        return row.point && isResult() ? drawFacts(row, spell(block.points?.[row.point] ?? []), cards[i].columns) : [];
      }));
    });
    for (const { from, to, path } of edges) {
      path.classList.toggle("carries", (id === "tree") === onTree && blocks[from].solved && (analysis.backward ? from : to) === step?.block);
    }
  }
  drawDetail(shown.block, sideOf);
}

/**
 * @param {number} block
 * @param {ReturnType<typeof speller>} sideOf
 */
function drawDetail(block, sideOf) {
  byId("detail").replaceChildren();
  if (block < 0) return;
  const { name, reachable, solved } = current().blocks[block];
  byId("detail").append(element("b", "", name), reachable ? "" : " is unreachable");
  /** @type {Side[]} */
  const sides = analysis.label ? ["out"] : solved ? ["in", "out"] : [];
  for (const side of sides) {
    const words = sideOf(block, side);
    const line = element("div", "", element("span", "faint", analysis.label || side));
    for (const node of wordNodes(words, separatorOf(words), (kind, text) => element("span", kind, text))) line.append(node);
    byId("detail").append(line);
  }
}

/** @param {Step} step */
function storyOf(step) {
  const { blocks } = current();
  /** @param {(block: Block) => boolean} test */
  const blocksWhere = (test) => blocks.flatMap((block, i) => (block.solved && test(block) ? [i] : []));
  let [role, sources] = ["predecessors", blocksWhere((block) => block.successors.includes(step.block))];
  if (onTree) [role, sources] = ["children", blocksWhere((block) => block.parent === step.block)];
  else if (analysis.backward) [role, sources] = ["successors", blocks[step.block].successors];
  const from = sources.length > 0 ? `Take the facts from its ${role} (${names(sources)}) through the block.` : `It has no ${role} to take facts from.`;
  const result = analysis.label ? "Its set" : `Its ${analysis.backward ? "in" : "out"} set`;
  if (!step.changed) return `${from} ${result} stays the same, so nothing is queued.`;
  if (step.queued.length > 0) return `${from} ${result} changes, which puts ${names(step.queued)} back on the worklist.`;
  return `${from} ${result} changes, and any block that depends on it is waiting already.`;
}

function narrate() {
  const { blocks, steps, worklist } = current();
  const step = currentStep();
  let [title, story] = [`Fixpoint, after ${steps.length} step${steps.length === 1 ? "" : "s"}`, analysis.meaning];
  if (step) [title, story] = [`Step ${shown.step} of ${steps.length}: ${blocks[step.block].name}`, storyOf(step)];
  if (shown.step === 0) {
    const order = analysis.backward ? "Facts flow backward, so the blocks wait in postorder." : "Facts flow forward, so the blocks wait in reverse postorder.";
    [title, story] = ["First guess", `Every block starts with the most hopeful answer, and the solver corrects it. ${order}`];
  }
  byId("title").textContent = title;
  byId("story").textContent = story;
  const [first, count] = shown.step === 0 ? [worklist.slice(0, 12), worklist.length] : [step?.worklist ?? [], step?.waiting ?? 0];
  const chips = first.map((block) => element("span", step?.queued.includes(block) ? "chip new" : "chip", blocks[block].name));
  byId("worklist").replaceChildren("worklist:", ...chips, count === 0 ? " empty" : count > first.length ? ` and ${count - first.length} more` : "");
  control("first").disabled = control("previous").disabled = shown.step === 0;
  control("next").disabled = control("last").disabled = isResult();
}

function listSteps() {
  const { blocks, steps } = current();
  /** @type {(name: string, step: number, ...figures: HTMLElement[]) => HTMLElement} */
  const add = (name, step, ...figures) => byId("steps").appendChild(choice(name, figures, () => show(shown.function, step)));
  byId("steps").replaceChildren();
  add("first guess", 0);
  steps.forEach((step, i) => {
    const outcome = element("span", step.changed ? "figure good" : "figure faint", step.changed ? "changed" : "same");
    add(blocks[step.block].name, i + 1, outcome).prepend(element("span", "figure faint number", String(i + 1)));
  });
  add("fixpoint", steps.length + 1);
}

/**
 * @param {number} index
 * @param {number} step
 */
function show(index, step) {
  const isNew = index !== shown.function;
  shown.function = index;
  shown.step = Math.max(0, Math.min(step, current().steps.length + 1));
  narrate();
  if (isNew) {
    shown.block = shown.fact = -1;
    listSteps();
    drawFunction();
    setCurrent("functions", index);
  }
  setCurrent("steps", shown.step);
  paint();
  const watched = currentStep()?.block ?? (isNew ? 0 : -1);
  for (const { groups } of drawings) groups[watched]?.scrollIntoView({ block: "nearest", inline: isNew ? "center" : "nearest" });
  history.replaceState(null, "", `#${index}.${shown.step}`);
}

function showAddressed() {
  const [index, step] = location.hash.slice(1).split(".").map(Number);
  if (functions[index] && Number.isInteger(step)) show(index, step);
  else show(0, Infinity);
}

/** @param {MouseEvent} event */
function select(event) {
  const target = /** @type {HTMLElement} */ (event.target);
  const block = /** @type {HTMLElement | null} */ (target.closest("[data-block]"))?.dataset.block;
  if (target.dataset.fact) shown.fact = Number(target.dataset.fact) === shown.fact ? -1 : Number(target.dataset.fact);
  else if (!target.closest("#detail")) shown.block = block && Number(block) !== shown.block ? Number(block) : -1;
  paint();
  fit();
}

if (functions.length === 0) {
  byId("graph").append(element("p", "notice", "The program defines no function."));
} else {
  control("code").checked = !factsAreBlocks;
  byId("tree-pane").classList.toggle("wide", factsAreBlocks);
  byId("equations").textContent = analysis.equations;
  functions.forEach(({ name, blocks }, index) => {
    const figure = element("span", "figure faint", `${blocks.length} block${blocks.length === 1 ? "" : "s"}`);
    byId("functions").append(choice(name, [figure], () => show(index, Infinity)));
  });
  const moves = { first: -Infinity, previous: -1, next: 1, last: Infinity };
  for (const [id, move] of Object.entries(moves)) byId(id).onclick = () => show(shown.function, shown.step + move);
  addEventListener("keydown", (event) => {
    const move = { Home: moves.first, ArrowLeft: moves.previous, ArrowRight: moves.next, End: moves.last }[event.key];
    if (!move || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    show(shown.function, shown.step + move);
  });
  byId("graph").onclick = byId("tree").onclick = byId("detail").onclick = select;
  byId("fit").onchange = fit;
  byId("code").onchange = () => {
    drawFunction();
    paint();
  };
  addEventListener("resize", fit);
  addEventListener("hashchange", showAddressed);
  showAddressed();
}
