// A histogram of scores, with a threshold to drag.

import { html, note, svg } from "./dom.js";
import { counted, figure } from "./format.js";

const BINS = 50;

/**
 * The points over a rule's bars for which a similarity stands.
 * @param {number} similarity
 */
const marginOf = (similarity) => (8 * (2 * similarity - 1)) / (1 - Math.abs(2 * similarity - 1));

/** @param {number} margin */
const similarityOf = (margin) =>
  Number.isFinite(margin) ? 0.5 + (0.5 * margin) / (Math.abs(margin) + 8) : Number(margin > 0);

/**
 * The rule whose matches are those that had at least this similarity.
 * @param {string} text
 * @param {number} threshold
 */
export function movedTo(text, threshold) {
  /** @type {import("./match_rule.js").Rule} */
  const rule = JSON.parse(text);
  for (const bar of rule.score ? [rule.score, ...(rule.score.and ?? [])] : []) {
    bar.at_least = Number((bar.at_least + marginOf(threshold)).toFixed(2));
  }
  return JSON.stringify(rule);
}

/** @param {(threshold: number) => void} move */
export function histogram(move) {
  const chart = svg("svg", { viewBox: `0 0 ${BINS} 20`, preserveAspectRatio: "none", role: "img" });
  const reading = html("output");
  /** @type {HTMLInputElement} */
  const slider = html("input", {
    type: "range",
    id: "threshold",
    min: 0,
    max: 1,
    step: 1 / BINS,
    "aria-label": "Threshold",
    oninput: draw,
    onchange: () => move(slider.valueAsNumber),
  });
  let counts = [0];

  function draw() {
    // The ends stand for infinitely many points.
    slider.valueAsNumber = Math.min(Math.max(slider.valueAsNumber, 1 / BINS), 1 - 1 / BINS);
    const cut = Math.round(slider.valueAsNumber * BINS);
    const tallest = Math.sqrt(Math.max(1, ...counts));
    const bars = counts.map((count, x) => {
      const height = count && Math.max(0.6, (20 * Math.sqrt(count)) / tallest);
      const title = svg("title", {}, `${counted(count, "pair")} from ${figure(x / BINS)}`);
      return svg("rect", { x, y: 20 - height, width: 0.9, height, class: x < cut ? "short" : "gain" }, title);
    });
    chart.replaceChildren(...bars, svg("line", { x1: cut, x2: cut, y2: 20 }));
    const over = counts.slice(cut).reduce((sum, count) => sum + count, 0);
    reading.value = `Threshold ${slider.valueAsNumber.toFixed(2)}`;
    chart.setAttribute("aria-label", `Histogram of scores, with ${counted(over, "pair")} over the threshold`);
  }
  const element = html(
    "div",
    { class: "card padded histogram", hidden: true },
    chart,
    slider,
    html("div", { class: "axis" }, note("← more matches"), reading, note("surer matches →")),
  );
  return {
    element,
    /**
     * The axis stays that of the rule before it was moved.
     * @param {number[]} scores
     * @param {number} threshold under which they were found
     */
    show(scores, threshold) {
      counts = Array(BINS).fill(0);
      for (const score of scores) {
        const place = similarityOf(marginOf(score) + marginOf(threshold));
        ++counts[Math.min(BINS - 1, Math.floor(place * BINS))];
      }
      if (!slider.matches(":active")) slider.valueAsNumber = threshold;
      draw();
    },
  };
}
