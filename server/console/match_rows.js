// Rows one under the other, with what differs from the first marked.

import { sideBySide } from "./differences.js";
import { html } from "./dom.js";
import { clipped } from "./format.js";

const MOST_COLUMNS = 50;
const MOST_CHARACTERS = 500;

/**
 * @param {string[]} columns
 * @param {string[][]} rows two or more
 * @param {(place: number) => import("./dom.js").Child} [last] gives a cell to end each row with
 */
export function rowsTable(columns, rows, last) {
  const shown = columns.slice(0, MOST_COLUMNS);
  const cell = (/** @type {number} */ place, /** @type {number} */ column) => {
    const [own, other] = [place, place ? 0 : 1].map((i) => clipped(rows[i][column] ?? "", MOST_CHARACTERS));
    const isPlain = !own || !other || shown[column].toLowerCase() === "id";
    const value = isPlain
      ? html("div", { class: "value" }, own)
      : sideBySide(own, other, { metric: "rule" })[0];
    return html("td", { "data-column": shown[column] }, value);
  };
  const headings = [...shown, ...(last ? ["Score"] : [])].map((name) => html("th", { scope: "col" }, name));
  const lines = rows.map((_, place) =>
    html(
      "tr",
      {},
      shown.map((_, column) => cell(place, column)),
      last && html("td", { "data-column": "Score", class: "score" }, last(place)),
    ),
  );
  const grid = html(
    "table",
    { class: "rows" },
    html("thead", {}, html("tr", {}, headings)),
    html("tbody", {}, lines),
  );
  return html("div", { class: "scroll" }, grid);
}
