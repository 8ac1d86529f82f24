import { byId, control } from "./layout.js";

const table = /** @type {HTMLTableElement} */ (document.querySelector(".sortable"));
const rows = [...table.tBodies[0].rows];
const headings = [...table.rows[0].cells];
const source = document.getElementById("source");

/**
 * What a cell sorts by. Counts have 64 bits, which is more than a number holds.
 * @param {HTMLTableCellElement} cell
 */
function sortKey(cell) {
  const text = cell.textContent ?? "";
  if (cell.cellIndex === 0) return text.toLowerCase();
  return cell.dataset.key ? Number(cell.dataset.key) : BigInt(text);
}

/** @param {HTMLTableCellElement} heading */
function sortBy(heading) {
  const direction = heading.ariaSort === "ascending" ? -1 : 1;
  for (const other of headings) other.ariaSort = null;
  heading.ariaSort = direction > 0 ? "ascending" : "descending";
  const keyed = rows.map((row) => ({ row, key: sortKey(row.cells[heading.cellIndex]) }));
  // What has nothing to cover comes last either way.
  keyed.sort((a, b) => Number(a.key === -1) - Number(b.key === -1) || direction * (Number(a.key > b.key) - Number(a.key < b.key)));
  const body = table.tBodies[0];
  body.replaceChildren();
  for (const { row } of keyed) body.append(row);
}

function filter() {
  const wanted = control("filter").value.toLowerCase();
  for (const row of rows) {
    const name = row.cells[0];
    row.hidden = !`${name.textContent} ${name.title}`.toLowerCase().includes(wanted);
  }
}

/** @param {Element | null} row */
const isGap = (row) => row !== null && (row.matches(".missed") || row.querySelector(".untaken") !== null);

/**
 * Whether a line starts a run of lines that did not run, or has a branch that was not taken.
 * @param {Element} row
 */
function startsGap(row) {
  if (!row.matches(".missed")) return isGap(row);
  let before = row.previousElementSibling;
  while (before && !before.matches(".hit, .missed")) before = before.previousElementSibling;
  return !before?.matches(".missed");
}

/** @param {number} direction */
function goToGap(direction) {
  const current = source?.querySelector("tr:target");
  const gaps = [...(source?.querySelectorAll("tbody tr") ?? [])].filter((row) => row === current || startsGap(row));
  const place = current ? gaps.indexOf(current) + direction : Math.min(direction, 0);
  const next = gaps.at(place % gaps.length);
  if (next) location.replace(`#${next.id}`);
}

/** @type {Record<string, () => void>} */
const keys = {
  n: () => goToGap(1),
  p: () => goToGap(-1),
  s: () => document.getElementById("to-source")?.click(),
  f: () => document.getElementById("to-functions")?.click(),
  u: () => [...byId("trail").querySelectorAll("a")].at(-1)?.click(),
  "/": () => {
    keys.f();
    control("filter").focus();
  },
};

for (const heading of headings) heading.onclick = () => sortBy(heading);
control("filter").oninput = filter;
source?.addEventListener("click", ({ target }) => {
  if (target instanceof Element && target.matches("tbody th")) location.replace(`#${target.parentElement?.id}`);
});
addEventListener("keydown", (event) => {
  if (event.target === control("filter")) {
    if (event.key === "Escape") control("filter").blur();
  } else if (event.key in keys && !event.ctrlKey && !event.metaKey && !event.altKey) {
    event.preventDefault();
    keys[event.key]();
  }
});
// The arrow keys scroll what has the focus.
(location.hash === "#functions" ? byId("functions") : source ?? byId("entries")).focus({ preventScroll: true });
