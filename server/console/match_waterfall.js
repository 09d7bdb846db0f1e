// What each column added to a pair's score, as bars that each start where the last one ended.

import { html, note, svg } from "./dom.js";
import { figure } from "./format.js";
import { barsText, fieldText } from "./match_rule.js";

/** @param {number} weight */
const signed = (weight) => (weight < 0 ? `−${figure(-weight)}` : `+${figure(weight)}`);

/**
 * @param {import("./match_api.js").Evidence[]} evidence
 * @param {import("./match_rule.js").Rule} rule
 */
export function waterfall(evidence, { score }) {
  if (!score) {
    const verdicts = evidence.map(
      ({ field, blank, held }) => `${fieldText(field)} ${blank ? "is blank" : held ? "matches" : "differs"}`,
    );
    return note(verdicts.join(" · "));
  }
  let sum = 0;
  const steps = evidence.map(({ field, blank, weight = 0 }) => ({
    name: fieldText(field),
    from: sum,
    to: (sum += weight),
    words: blank ? "blank" : signed(weight),
    style: weight < 0 ? "loss" : "gain",
  }));
  steps.push({ name: "Total", from: 0, to: sum, words: signed(sum), style: "total" });
  const ends = [0, score.at_least, ...steps.map(({ to }) => to)];
  const [low, high] = [Math.min(...ends) - 1, Math.max(...ends) + 1];
  const percent = (/** @type {number} */ points) => `${(100 * points) / (high - low)}%`;
  const bar = percent(score.at_least - low);
  const lines = steps.map(({ name, from, to, words, style }) =>
    html(
      "li",
      {},
      html("span", { class: "name" }, name),
      svg(
        "svg",
        { height: 24, "aria-hidden": "true" },
        svg("rect", {
          class: style,
          x: percent(Math.min(from, to) - low),
          width: percent(Math.abs(to - from)),
          y: 4,
          height: 16,
          rx: 2,
        }),
        svg("line", { x1: bar, x2: bar, y2: 24 }),
      ),
      html("span", { class: "weight" }, words),
    ),
  );
  return html(
    "div",
    { class: "waterfall" },
    html("ul", { "aria-label": "Points by column" }, lines),
    note(`The dashed line is the threshold. ${barsText(score)}`),
  );
}
