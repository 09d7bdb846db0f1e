// Builds the page. A string always becomes a text node, so users' text cannot become markup.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: any) => unknown)>} Attributes */

/**
 * @param {Child} child
 * @returns {child is Node | string}
 */
const isShown = (child) => Boolean(child);

/**
 * @template {Element} E
 * @param {E} node
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name.slice("on".length), value);
    else if (value !== false && value !== undefined)
      node.setAttribute(name, value === true ? "" : `${value}`);
  }
  for (const child of children.flat().filter(isShown)) node.append(child);
  return node;
}

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
export const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/**
 * The address of a view.
 * @param {Record<string, string>} place
 */
export const address = (place) => `#${new URLSearchParams(place)}`;

/**
 * A record's id, which leads to its group.
 * @param {string} collection
 * @param {string} id
 */
export const recordLink = (collection, id) =>
  html("a", { class: "id", href: address({ view: "group", collection, id }) }, id);

/** @param {(Child | Child[])[]} children */
export const note = (...children) => html("p", { class: "note" }, ...children);

/**
 * @param {string} label
 * @param {Node} control
 */
export const field = (label, control) => html("label", {}, label, control);

/**
 * @param {string} name
 * @param {Record<string, string>} labels by value
 * @param {string | null} [chosen]
 */
export function select(name, labels, chosen) {
  const options = Object.entries(labels);
  return html(
    "select",
    { name },
    options.map(([value, text]) => html("option", { value, selected: value === chosen }, text)),
  );
}

/**
 * The box that holds a control and its label.
 * @param {Element} control
 */
export const groupOf = (control) =>
  /** @type {HTMLElement} */ (control.closest("fieldset") ?? control.closest("label"));

/**
 * @param {keyof HTMLElementTagNameMap} tag
 * @param {Child[]} children
 */
const each = (tag, children) => children.map((child) => html(tag, {}, child));

/** @param {Child[]} cells */
export const row = (...cells) => html("tr", {}, each("td", cells));

/**
 * @param {string[]} headings
 * @param {Node[]} rows
 */
export const table = (headings, rows) =>
  html("table", {}, html("thead", {}, html("tr", {}, each("th", headings))), html("tbody", {}, rows));

// The steps that the page words in its own way. The others come with plain words.
const STEPS = new Map([
  ["unpack_gzip", "unpack the file, or end its name in .gz"],
  ["compress_with_gzip", "take the .gz off the file's name"],
  ["allow_more_memory", "try fewer rows, or ask whoever runs the server to give it more memory"],
  ["create_collection", "Collections lists those that there are"],
]);

/**
 * @param {HTMLInputElement | HTMLSelectElement} control
 * @param {string} value which is filled in, if the control can take it
 */
function leadTo(control, value) {
  control.closest("details")?.setAttribute("open", "");
  // A panel that is not shown has a button that shows it.
  const panel = control.closest("[id][hidden]");
  if (panel) document.querySelector(`[aria-controls="${panel.id}"]`)?.dispatchEvent(new Event("click"));
  control.focus();
  const options = control instanceof HTMLSelectElement ? Array.from(control.options) : [];
  if (!value || !(control.type === "text" || options.some((option) => option.value === value))) return;
  control.value = value;
  control.dispatchEvent(new Event("change", { bubbles: true }));
}

/**
 * Fills a blank of an error's draft. An option becomes the label of its field, which leads there.
 * @param {string} blank
 */
function filled(blank) {
  const [, name, mark, rest] = blank.match(/^([a-z_]+)([=:]?)(.*)$/s) ?? [];
  if (!name) return blank;
  if (mark === ":") return STEPS.get(name) ?? rest;
  /** @type {HTMLSelectElement | null} */
  const control = document.querySelector(`main [name="${name}"]:enabled`);
  const label = control ? groupOf(control).firstChild?.textContent : name.replaceAll("_", " ");
  const choice = Array.from(control?.options ?? []).find(({ value }) => value === rest);
  const words = rest ? `${label}: ${choice?.text ?? rest}` : label;
  if (!control) return words;
  return html("button", { type: "button", class: "to-field", onclick: () => leadTo(control, rest) }, words);
}

/** @param {{message: string, draft?: string}} error */
const worded = ({ message, draft }) =>
  draft?.split(/⟦(.*?)⟧/s).map((part, i) => (i % 2 ? filled(part) : part)) ?? [message];

/**
 * A failure in the page's terms, and its list of bad rows.
 * @param {any} error
 */
export function errorBox(error) {
  /** @type {{line: number, message: string}[]} */
  const rows = error.rows ?? [];
  const items = rows.map((bad) => html("li", {}, `line ${bad.line}: `, worded(bad)));
  const list = rows.length > 1 && html("ul", {}, items);
  const source = error.file && `${error.file.name}: `;
  return html("div", { class: "error", role: "alert" }, source, worded(error), list);
}

/**
 * A box that says that it waits, and then holds what was promised or its error.
 * @param {Promise<Child[]>} content
 */
export function awaiting(content) {
  const box = html("div", { "aria-busy": "true" });
  content
    .catch((error) => [errorBox(error)])
    .then((children) => fill(box, {}, children).removeAttribute("aria-busy"));
  return box;
}

/**
 * A table that grows by a page at each press of its button.
 * @template T
 * @param {string[]} headings
 * @param {T[]} items
 * @param {(item: T) => Node | Promise<Node>} toRow
 */
export async function pagedTable(headings, items, toRow) {
  const pageRows = 50;
  const grid = table(headings, []);
  /** @type {HTMLButtonElement} */
  const more = html("button", {
    class: "more",
    onclick: () => grow().catch((error) => more.replaceWith(errorBox(error))),
  });
  async function grow() {
    const body = grid.tBodies[0];
    more.disabled = true;
    body.append(
      ...(await Promise.all(items.slice(body.rows.length, body.rows.length + pageRows).map(toRow))),
    );
    const left = items.length - body.rows.length;
    Object.assign(more, {
      disabled: false,
      hidden: left === 0,
      textContent: `Show more (${left.toLocaleString("en")} left)`,
    });
  }
  await grow();
  return html("div", { class: "card scroll" }, grid, more);
}
