// What every page's script needs.

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @param {string} id */
export const control = (id) => /** @type {HTMLInputElement} */ (byId(id));

/**
 * @param {string} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

/**
 * @param {string} name
 * @param {HTMLElement[]} figures
 * @param {() => void} choose
 */
export function choice(name, figures, choose) {
  const button = element("button", "", element("span", "clipped", name), ...figures);
  button.title = name;
  button.onclick = choose;
  return button;
}

/**
 * @param {string} list
 * @param {number} index
 */
export function setCurrent(list, index) {
  byId(list).querySelector("[aria-current]")?.removeAttribute("aria-current");
  const button = byId(list).children[index];
  button.setAttribute("aria-current", "true");
  button.scrollIntoView({ block: "nearest" });
}

/**
 * The arrow keys move through any list of choices.
 * @param {KeyboardEvent} event
 */
function moveThroughChoices(event) {
  const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
  const from = /** @type {HTMLElement} */ (event.target);
  if (!step || !from.matches(".choices button")) return;
  const buttons = /** @type {HTMLElement[]} */ ([...(from.closest(".column")?.querySelectorAll(".choices button:not([hidden])") ?? [])]);
  buttons[buttons.indexOf(from) + step]?.focus();
  event.preventDefault();
}

document.querySelector("nav")?.addEventListener("keydown", moveThroughChoices);
byId("skip").hidden = !document.querySelector(".choices");
byId("skip").onclick = () => document.querySelector("main")?.focus();

/**
 * Makes an SVG element.
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {(Node | string)[]} children
 */
export function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  made.append(...children);
  return made;
}
