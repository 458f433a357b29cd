// Builds the page from nodes. No string is ever parsed as markup.

const SVG = "http://www.w3.org/2000/svg";

function fill(element, { share, ...attributes }, children) {
  for (const [name, value] of Object.entries(attributes)) if (value != null) element.setAttribute(name, value);
  if (share != null) element.style.setProperty("--share", `${Math.min(100 * share, 100).toFixed(1)}%`);
  element.append(...children.flat().filter(child => child != null && child !== false));
  return element;
}

/** `h("span.dim", {title}, "text")`. The attribute `share`, from 0 to 1, sets the length of a bar. */
function h(name, attributes, ...children) {
  const [tag, ...classes] = name.split(".");
  return fill(document.createElement(tag), { class: classes.join(" ") || null, ...attributes }, children);
}

const svg = (tag, attributes, ...children) => fill(document.createElementNS(SVG, tag), attributes, children);

/** Kept up to date, because asking for the selection lays the page out. */
let selected = null;
document.addEventListener("selectionchange", () => (selected = getSelection().isCollapsed ? null : getSelection().anchorNode));

/** Leaves a part alone if it is the same, or if text in it is selected. */
function show(id, ...children) {
  const part = document.getElementById(id), next = fill(part.cloneNode(), {}, children);
  if (next.isEqualNode(part) || part.contains(selected)) return;
  const focused = part.contains(document.activeElement) && document.activeElement.href;
  part.replaceChildren(...next.childNodes);
  if (focused) [...part.querySelectorAll("a")].find(link => link.href === focused)?.focus();
}

// Without Intl, whose first use takes as long as drawing the page.
const count = number => `${number}`.replace(/\B(?=(\d{3})+$)/g, ",");
const rate = number => count(Number(number.toFixed(number < 1 ? 2 : number < 100 ? 1 : 0)));
const clock = time => new Date(time).toTimeString().slice(0, 8);
const day = time => new Date(time).toDateString().replace(/^\w+ (\w+) 0?(\d+)/, "$2 $1");

function size(bytes) {
  const power = Math.min(Math.floor(Math.log2(bytes || 1) / 10), 4);
  return `${(bytes / 1024 ** power).toFixed(power && 1)} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}
