// A layered drawing of a directed graph, after Sugiyama, Tagawa and Toda.
//
// Boxes go on ranks. An edge that skips ranks or goes back gets a lane: a thin
// item that spans its ranks at one x, so that it is straight and crosses no box.
// All items share one left-to-right order, so the lanes never contradict each other.

/**
 * @typedef {{width: number, height: number, successors: number[]}} Box
 * @typedef {{width: number, first: number, last: number, x: number, place: number, isLane: boolean, pulls: Item[]}} Item
 * @typedef {{item: Item, below: boolean}} End An end of a link, on the rank above its gap or below it.
 * @typedef {{from: number, to: number, index: number, isBack: boolean, lane?: Item}} Edge
 * @typedef {Edge & {path: string, x: number, y: number, goesRight: boolean}} Route
 */

const MARGIN = 24;
const BOX_SPACE = 34;
const LANE_SPACE = 20;
const RANK_SPACE = 56;
/** Above this many items, the depth-first order is kept without a search for a better one. */
const MOST_SIFTED = 70;

/**
 * Searches depth first from box 0, and then from each box that is left.
 * @param {Box[]} boxes
 */
function search(boxes) {
  /** @type {Edge[]} */
  const edges = [];
  /** @type {number[]} */
  const postorder = [];
  /** @type {(number | Edge)[]} */
  const met = [];
  const state = boxes.map(() => "new");
  boxes.forEach((_, root) => {
    const stack = state[root] === "new" ? [{ from: root, index: 0 }] : [];
    while (stack.length > 0) {
      const top = stack[stack.length - 1];
      if (state[top.from] === "new") met.push(top.from);
      state[top.from] = "open";
      const to = boxes[top.from].successors[top.index];
      if (to === undefined) {
        state[top.from] = "done";
        postorder.push(top.from);
        stack.pop();
        continue;
      }
      const edge = { from: top.from, to, index: top.index++, isBack: state[to] === "open" };
      edges.push(edge);
      met.push(edge);
      if (state[to] === "new") stack.push({ from: to, index: 0 });
    }
  });
  return { edges, postorder, met };
}

/**
 * Puts each box below all that lead forward to it. One that nothing leads to goes just above its successors.
 * @param {Box[]} boxes
 * @param {number[]} postorder
 */
function rankBoxes(boxes, postorder) {
  const finished = boxes.map(() => 0);
  postorder.forEach((box, index) => (finished[box] = index));
  /** @param {number} from */
  const onward = (from) => boxes[from].successors.filter((to) => finished[to] < finished[from]);
  const ranks = boxes.map(() => 0);
  for (const from of [...postorder].reverse()) {
    for (const to of onward(from)) ranks[to] = Math.max(ranks[to], ranks[from] + 1);
  }
  for (const from of postorder.slice(finished[0] + 1)) {
    const below = onward(from).map((to) => ranks[to]);
    if (below.length > 0) ranks[from] = below.reduce((a, b) => Math.min(a, b)) - 1;
  }
  return ranks;
}

/**
 * Lists the pieces of the edges by the gap that they run in. Gap g lies above rank g.
 * @param {Edge[]} edges
 * @param {Item[]} items
 * @param {number} numRanks
 */
function linksByGap(edges, items, numRanks) {
  /** @type {[End, End][][]} */
  const gaps = Array.from({ length: numRanks + 1 }, () => []);
  for (const { from, to, lane, isBack } of edges) {
    const [source, target] = [{ item: items[from], below: false }, { item: items[to], below: true }];
    gaps[source.item.last + 1].push([source, lane ? { item: lane, below: !isBack } : target]);
    if (!lane) continue;
    gaps[target.item.first].push([{ item: lane, below: isBack }, target]);
    for (let gap = lane.first + 1; gap <= lane.last; gap++) gaps[gap].push([{ item: lane, below: false }, { item: lane, below: true }]);
  }
  return gaps;
}

/**
 * Going round a gap, along its top and back along its bottom, two links cross if their ends alternate.
 * @param {[End, End][]} links
 */
function countCrossings(links) {
  const around = (/** @type {End} */ end) => (end.below ? 2 * MOST_SIFTED - end.item.place : end.item.place);
  const chords = links.map(([a, b]) => [Math.min(around(a), around(b)), Math.max(around(a), around(b))]);
  let crossings = 0;
  for (const [start, end] of chords) {
    for (const [otherStart, otherEnd] of chords) if (start < otherStart && otherStart < end && end < otherEnd) crossings++;
  }
  return crossings;
}

/**
 * Moves each item in turn to the place where the fewest edges cross. Among equals it prefers a first successor on the left.
 * @param {Item[]} order
 * @param {[End, End][][]} gaps
 * @param {Item[][]} forks The first items of the forward edges of each box.
 */
function sift(order, gaps, forks) {
  /** @param {Item} item */
  const cost = (item) => {
    order.forEach((each, place) => (each.place = place));
    const swapped = forks.filter((fork) => fork.length === 2 && fork[0].place > fork[1].place).length;
    return swapped + 10 * gaps.slice(item.first, item.last + 2).reduce((sum, links) => sum + countCrossings(links), 0);
  };
  for (let round = 0, improved = true; improved && round < 4; round++) {
    improved = false;
    for (const item of [...order]) {
      let [best, least] = [order.indexOf(item), cost(item)];
      for (let place = 0; place < order.length && least > 0; place++) {
        order.splice(place, 0, ...order.splice(order.indexOf(item), 1));
        const now = cost(item);
        if (now < least) [best, least, improved] = [place, now, true];
      }
      order.splice(best, 0, ...order.splice(order.indexOf(item), 1));
    }
  }
}

/**
 * Moves items along, in one direction, until each is clear of those before it.
 * @param {Item[]} order
 * @param {number[]} wanted
 * @param {1 | -1} direction
 */
function pack(order, wanted, direction) {
  const packed = [...wanted];
  /** @type {number[]} */
  const lastOnRank = [];
  for (let i = direction > 0 ? 0 : order.length - 1; order[i]; i += direction) {
    for (let rank = order[i].first; rank <= order[i].last; rank++) {
      const other = order[lastOnRank[rank]];
      if (other) {
        const distance = (other.width + order[i].width) / 2 + (other.isLane || order[i].isLane ? LANE_SPACE : BOX_SPACE);
        packed[i] = direction * Math.max(direction * packed[i], direction * packed[lastOnRank[rank]] + distance);
      }
      lastOnRank[rank] = i;
    }
  }
  return packed;
}

/**
 * Draws each item toward its neighbours. Packing to the right and to the left both keep items apart, and so does their mean.
 * @param {Item[]} order
 */
function spread(order) {
  const rounds = order.length > 10 * MOST_SIFTED ? 8 : 120;
  for (let round = 0; round < rounds; round++) {
    const wanted = order.map(({ x, pulls }) => pulls.reduce((sum, other) => sum + other.x, x) / (pulls.length + 1));
    const [right, left] = [pack(order, wanted, 1), pack(order, wanted, -1)];
    order.forEach((item, i) => (item.x = (right[i] + left[i]) / 2));
  }
}

/**
 * Moves lanes, and boxes that hang from one other, to where they pull, as far as there is room.
 * @param {Item[]} order
 */
function tighten(order) {
  for (const direction of /** @type {const} */ ([1, -1, 1])) {
    const wanted = order.map((item) => {
      const target = item.isLane || item.pulls.length === 1 ? item.pulls[0].x : item.x;
      return direction * Math.min(direction * item.x, direction * target);
    });
    pack(order, wanted, direction).forEach((x, i) => (order[i].x = x));
  }
}

/**
 * Spreads the ends of a box's edges along its side, in the order in which they do not cross.
 * @param {Item} box
 * @param {{edge: Edge, toward: number}[]} ends
 * @param {Map<Edge, number>} ports
 */
function assignPorts(box, ends, ports) {
  const side = (/** @type {typeof ends[0]} */ end) => (end.edge.isBack ? Math.sign(end.toward - box.x) : 0);
  ends.sort((a, b) => side(a) - side(b) || (side(a) ? b.toward - a.toward : a.toward - b.toward));
  const step = Math.min(56, box.width / (ends.length + 1));
  const forward = ends.flatMap((end, i) => (side(end) ? [] : [i]));
  const middle = forward.length > 0 ? (forward[0] + forward[forward.length - 1]) / 2 : (ends.length - 1) / 2;
  const pitch = Math.min(step, box.width / 2 / (Math.max(middle, ends.length - 1 - middle) + 0.5));
  ends.forEach((end, i) => ports.set(end.edge, box.x + (i - middle) * pitch));
}

/**
 * Returns a path through the points, with its corners rounded.
 * @param {number[][]} points
 */
function roundedPath(points) {
  /** @type {(from: number[], to: number[]) => number[]} */
  const toward = ([x, y], [toX, toY]) => {
    const fraction = Math.min(0.5, 9 / Math.hypot(toX - x, toY - y));
    return [x + (toX - x) * fraction, y + (toY - y) * fraction];
  };
  const corners = points.slice(1, -1).map((point, i) => `L${toward(point, points[i])} Q${point} ${toward(point, points[i + 2])}`);
  return `M${points[0]} ${corners.join(" ")} L${points[points.length - 1]}`;
}

/**
 * @param {Box[]} boxes
 * @param {Item[]} items
 * @param {Edge[]} edges
 * @param {number[]} tops Where each rank starts, and where one more would.
 * @returns {Route[]}
 */
function route(boxes, items, edges, tops) {
  const [exits, entries] = [new Map(), new Map()];
  /** @type {{edge: Edge, toward: number}[][][]} */
  const [leaving, arriving] = [boxes.map(() => []), boxes.map(() => [])];
  for (const edge of edges) {
    leaving[edge.from].push({ edge, toward: (edge.lane ?? items[edge.to]).x });
    arriving[edge.to].push({ edge, toward: (edge.lane ?? items[edge.from]).x });
  }
  boxes.forEach((_, i) => {
    assignPorts(items[i], leaving[i], exits);
    assignPorts(items[i], arriving[i], entries);
  });
  /** @type {(fromX: number, toX: number, rank: number) => string} */
  const descend = (fromX, toX, rank) => {
    const y = tops[rank];
    return ` V${y - RANK_SPACE} C${fromX},${y - RANK_SPACE / 2} ${toX},${y - RANK_SPACE / 2 - 8} ${toX},${y - 8} V${y}`;
  };
  const backEdges = edges.filter((edge) => edge.isBack);
  const drops = stackRuns(backEdges, exits, (edge) => items[edge.from].first);
  const rises = stackRuns(backEdges, entries, (edge) => items[edge.to].first);
  return edges.map((edge) => {
    const [exit, entry, lane] = [exits.get(edge), entries.get(edge), edge.lane];
    const [first, last] = [items[edge.from].first, items[edge.to].first];
    const y = tops[first] + boxes[edge.from].height;
    let path = `M${exit},${y}`;
    if (!lane) path += descend(exit, entry, last);
    else if (!edge.isBack) path += descend(exit, lane.x, first + 1) + descend(lane.x, entry, last);
    else {
      const under = tops[first + 1] - RANK_SPACE + 15 + (drops.get(edge) ?? 0);
      const over = tops[last] - 18 - (rises.get(edge) ?? 0);
      path = roundedPath([[exit, y], [exit, under], [lane.x, under], [lane.x, over], [entry, over], [entry, tops[last]]]);
    }
    return { ...edge, path, x: exit, y, goesRight: (lane?.x ?? entry) > exit };
  });
}

/**
 * Says how much further from its rank each back edge must run to its lane, so as to pass outside the shorter runs there.
 * @param {Edge[]} edges
 * @param {Map<Edge, number>} ports
 * @param {(edge: Edge) => number} rankOf
 */
function stackRuns(edges, ports, rankOf) {
  const runs = edges.map((edge) => {
    const ends = [ports.get(edge) ?? 0, edge.lane?.x ?? 0];
    return { edge, left: Math.min(...ends), right: Math.max(...ends), offset: 0 };
  });
  /** @type {(typeof runs)[]} */
  const placed = [];
  for (const run of runs.sort((a, b) => a.right - a.left - (b.right - b.left))) {
    const others = (placed[rankOf(run.edge)] ??= []);
    for (const other of others) {
      if (other.left <= run.right && run.left <= other.right) run.offset = Math.max(run.offset, Math.min(other.offset + 6, 18));
    }
    others.push(run);
  }
  return new Map(runs.map((run) => [run.edge, run.offset]));
}

/**
 * Returns the top left corner of each box, a path for each edge, and the size of the whole.
 * @param {Box[]} boxes
 */
export function layOut(boxes) {
  const { edges, postorder, met } = search(boxes);
  const ranks = rankBoxes(boxes, postorder);
  const numRanks = ranks.reduce((a, b) => Math.max(a, b)) + 1;
  /** @type {Item[]} */
  const items = boxes.map(({ width }, i) => ({ width, first: ranks[i], last: ranks[i], x: 0, place: 0, isLane: false, pulls: [] }));
  /** @type {Item[][]} */
  const forks = boxes.map(() => []);
  for (const edge of edges) {
    const [source, target] = [items[edge.from], items[edge.to]];
    const [first, last] = edge.isBack ? [target.first, source.first] : [source.first + 1, target.first - 1];
    if (first <= last) edge.lane = { width: 0, first, last, x: 0, place: 0, isLane: true, pulls: [source, target] };
    if (edge.isBack) continue;
    source.pulls.push(edge.lane ?? target);
    target.pulls.push(edge.lane ?? source);
    forks[edge.from].push(edge.lane ?? target);
  }
  // A back edge starts on the far left, outside those that were met later, which are usually within its loop.
  const backLanes = edges.filter((edge) => edge.isBack).flatMap((edge) => edge.lane ?? []);
  backLanes.sort((a, b) => a.first - b.first || b.last - a.last);
  const order = [...backLanes, ...met.flatMap((each) => (typeof each === "number" ? items[each] : (!each.isBack && each.lane) || []))];
  if (order.length <= MOST_SIFTED) sift(order, linksByGap(edges, items, numRanks), forks);
  spread(order);
  tighten(order);

  const left = order.reduce((least, item) => Math.min(least, item.x - item.width / 2), Infinity);
  for (const item of order) item.x = Math.round(item.x + MARGIN - left);
  const heights = Array(numRanks).fill(0);
  boxes.forEach((box, i) => (heights[ranks[i]] = Math.max(heights[ranks[i]], box.height)));
  const tops = [edges.some((edge) => ranks[edge.to] === 0) ? RANK_SPACE : MARGIN];
  heights.forEach((height, rank) => tops.push(tops[rank] + height + RANK_SPACE));
  return {
    corners: items.map((item) => ({ x: item.x - item.width / 2, y: tops[item.first] })),
    routes: route(boxes, items, edges, tops),
    width: order.reduce((most, item) => Math.max(most, item.x + item.width / 2), 0) + MARGIN,
    height: tops[numRanks] - RANK_SPACE + MARGIN + 16,
  };
}
