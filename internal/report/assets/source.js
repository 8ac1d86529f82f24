// A source file with figures beside its lines. Only the lines near the window are
// given their elements; the rest are plain text, which the browser's search still finds.
import { element } from "./layout.js";

const CHUNK_LINES = 50;
const KEYWORDS = new Set(("auto bool break case catch char class const constexpr continue default delete do double else enum extern " +
  "float for goto if inline int long namespace new operator private public restrict return short signed sizeof static struct switch " +
  "template this throw try typedef typename union unsigned using virtual void volatile while __device__ __global__ __shared__").split(" "));
const TOKEN = /(\/\/.*|\/\*.*?(?:\*\/|$))|("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\b\d(?:[eEpP][-+]|[\w.])*)|^\s*#\s*\w+|\w+/g;
const LONGEST_COLOURED = 1000;

/**
 * Colours a line of C, and says whether it ends within a comment.
 * @param {string} line
 * @param {boolean} startsInComment
 */
function colour(line, startsInComment) {
  if (line.length > LONGEST_COLOURED) return { pieces: [["", line]], endsInComment: startsInComment };
  const text = startsInComment ? `/*${line}` : line;
  /** @type {string[][]} */
  const pieces = [];
  let at = startsInComment ? 2 : 0;
  let endsInComment = false;
  for (const { 0: token, 1: comment, 2: literal, index = 0 } of text.matchAll(TOKEN)) {
    const kind = comment ? "comment" : literal ? "literal" : KEYWORDS.has(token) || token.includes("#") ? "keyword" : "";
    if (!kind) continue;
    pieces.push(["", text.slice(at, index)], [kind, text.slice(Math.max(at, index), index + token.length)]);
    at = index + token.length;
    endsInComment = token.startsWith("/*") && !token.slice(2).endsWith("*/");
  }
  return { pieces: [...pieces, ["", text.slice(at)]], endsInComment };
}

/**
 * A figure in a line's margin, over a bar that shows a share.
 * @param {string} className
 * @param {string} text
 */
export function margin(className, text, share = 0) {
  const cell = element("span", `margin ${className}`, text);
  if (share) cell.style.setProperty("--share", `${100 * share}%`);
  return cell;
}

export class SourceView {
  /**
   * @param {HTMLElement} container
   * @param {string} path
   * @param {string[] | null | undefined} text is missing if the file could not be read
   * @param {number[]} known are the lines that have figures, which are shown even without their text
   * @param {(row: HTMLElement, line: number) => void} annotate adds figures to a line, which counts from 1
   */
  constructor(container, path, text, known, annotate) {
    const lines = [...(text ?? [])];
    this.numbers = lines.map((_, index) => index + 1);
    for (const line of [...new Set(known)].filter((line) => line < 1 || line > (text?.length ?? 0)).sort((a, b) => a - b)) {
      lines.push("");
      this.numbers.push(line);
    }
    this.title = text ? path : `${path} (the page has no copy of this file)`;
    this.container = container;
    this.lines = lines;
    this.annotate = annotate;
    this.isC = /\.(c|cc|cpp|cxx|c\+\+|cu|cuh|h|hh|hpp|hxx|inc|inl|go)$/i.test(path);
    // The rows that exist, by line.
    /** @type {Map<number, HTMLElement>} */
    this.rows = new Map();
    /** @type {{box: HTMLElement, startsInComment: boolean}[]} */
    this.chunks = [];
    this.observer = new IntersectionObserver((entries) => {
      for (const { isIntersecting, target } of entries) if (isIntersecting) this.fill(this.chunks.findIndex(({ box }) => box === target));
    }, { root: container, rootMargin: "100% 0px" });
    const sheet = element("div", "sheet");
    for (let first = 0, inComment = false; first < lines.length; first += CHUNK_LINES) {
      const some = lines.slice(first, first + CHUNK_LINES);
      const box = element("div", "chunk plain", some.join("\n"));
      box.style.setProperty("--lines", String(some.length));
      this.chunks.push({ box, startsInComment: inComment });
      for (const line of some) if (this.isC && (inComment || line.includes("/*"))) inComment = colour(line, inComment).endsInComment;
      sheet.append(box);
      this.observer.observe(box);
    }
    container.replaceChildren(sheet);
    container.scrollTo(0, 0);
    this.fill(0);
  }

  /** @param {number} index */
  fill(index) {
    const first = index * CHUNK_LINES;
    if (!this.chunks[index] || this.rows.has(this.numbers[first])) return;
    let { box, startsInComment: inComment } = this.chunks[index];
    this.observer.unobserve(box);
    box.className = "chunk";
    box.replaceChildren();
    this.lines.slice(first, first + CHUNK_LINES).forEach((line, i) => {
      const { pieces, endsInComment } = this.isC ? colour(line, inComment) : { pieces: [["", line]], endsInComment: false };
      inComment = endsInComment;
      const code = element("span", "text", ...pieces.map(([kind, text]) => (kind ? element("span", kind, text) : text)));
      const number = this.numbers[first + i];
      const row = element("div", "line", element("span", "gutter", String(number)), code);
      box.append(row);
      this.rows.set(number, row);
      this.annotate(row, number);
    });
  }

  /**
   * Scrolls to a line, marks it, and returns its row.
   * @param {number} line
   */
  reveal(line) {
    this.fill(Math.floor(this.numbers.indexOf(line) / CHUNK_LINES));
    const row = this.rows.get(line);
    if (!row) return undefined;
    this.container.querySelector(".line.current")?.classList.remove("current");
    row.classList.add("current");
    const { top, height } = this.container.getBoundingClientRect();
    this.container.scrollBy(0, row.getBoundingClientRect().top - top - Math.min(height / 8, 100));
    return row;
  }
}
