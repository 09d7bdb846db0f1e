// The groups of a result, a page at a time.

import { unguarded } from "./csv.js";
import { awaiting, html, note } from "./dom.js";
import { counted, figure } from "./format.js";
import { rowsTable } from "./match_rows.js";

/**
 * @typedef {import("./match_result.js").Group} Group
 * @typedef {(group: Group, place: number) => Promise<HTMLElement>} Explain a row against its group's first
 */

const PAGE_GROUPS = 20;
const MOST_ROWS = 20;
const DOUBTFUL_BELOW = 0.6;

/**
 * @param {Group} group
 * @param {string[]} columns
 * @param {string} noun
 * @param {Explain} explain
 */
function groupCard(group, columns, noun, explain) {
  const { name, rows, scores, least } = group;
  const reason = html("div", { "aria-live": "polite" });
  // The first row is shown with those that hold to it least.
  const others = Array.from(rows.keys()).slice(1);
  const shown = [0, ...others.sort((a, b) => scores[a] - scores[b]).slice(0, MOST_ROWS - 1)];
  const score = (/** @type {number} */ line) => {
    const onclick = () =>
      reason.replaceChildren(awaiting(explain(group, shown[line]).then((chart) => [chart])));
    const title = "What each column adds, for this row and the first";
    const why = line > 0 && html("button", { class: "why", title, onclick }, "Why?");
    return html("span", {}, scores[shown[line]].toFixed(2), why);
  };
  return html(
    "section",
    { class: "card group" },
    html(
      "div",
      { class: "heading" },
      html("h3", {}, `${noun} `, html("span", { class: "id" }, unguarded(name))),
      note(counted(rows.length, "row"), rows.length > shown.length && `, of which ${MOST_ROWS} are shown`),
      least < DOUBTFUL_BELOW && html("span", { class: "badge" }, "doubtful"),
    ),
    rowsTable(
      columns,
      shown.map((place) => rows[place]),
      score,
    ),
    reason,
  );
}

/**
 * @param {import("./match_result.js").Result} result
 * @param {string} noun what a group's name stands for
 * @param {Explain} explain
 */
export function groupList({ columns, groups }, noun, explain) {
  if (!groups.length)
    return [note("No rows match. Lower the threshold, or see the nearest pairs under Review.")];
  const list = html("div");
  const more = html("button", { class: "more", onclick: grow });
  function grow() {
    const page = groups.slice(list.children.length, list.children.length + PAGE_GROUPS);
    list.append(...page.map((group) => groupCard(group, columns, noun, explain)));
    const left = groups.length - list.children.length;
    Object.assign(more, { hidden: !left, textContent: `Show more (${figure(left)} left)` });
  }
  grow();
  return [list, more];
}
