// The rule in plain words, and the form that edits it.

import { field, html, note } from "./dom.js";
import { figure } from "./format.js";

/**
 * @typedef {{at_least: number, of: Rule[], and?: {at_least: number, from: (string | string[])[]}[],
 *            or_equal_in?: number}} Score
 * @typedef {object} Rule a rule, or a part of one
 * @property {Score} [score]
 * @property {Rule} [among]
 * @property {Rule[]} [all]
 * @property {Rule[]} [any]
 * @property {Rule[]} [of]
 * @property {number} [at_least]
 * @property {number} [weight]
 * @property {string | string[]} [field]
 * @property {string} [metric]
 * @property {number} [radius]
 * @property {number} [similarity]
 * @property {string} [blank]
 * @property {number[][]} [by_similarity]
 * @property {number[][]} [by_distance]
 */

/** @param {string | string[]} [names] */
export const fieldText = (names = "") => [names].flat().join(" + ");

/** @param {Score} score */
export function barsText({ at_least, and = [] }) {
  const further = and.map(
    (bar) => `, with ${figure(bar.at_least)} from ${bar.from.map(fieldText).join(", ")}`,
  );
  return `Two rows match if they earn ${figure(at_least)} points${further.join("")}.`;
}

/** @param {Rule} item */
function pointsText({ field: names, metric, by_similarity, by_distance = [] }) {
  const weights = (by_similarity?.toReversed() ?? by_distance).map(([, weight]) => figure(weight));
  return `${fieldText(names)} earns up to ${weights[0]} if the same, and ${weights.at(-1)} if quite different (by ${metric})`;
}

/**
 * @param {Rule} rule
 * @returns {import("./dom.js").Child[]}
 */
function conditionWords(rule) {
  const parts = rule.all ?? rule.any ?? rule.of;
  const weight = rule.weight !== undefined && `, which weighs ${rule.weight}`;
  if (parts) {
    const lead = rule.all
      ? "all of these hold"
      : rule.any
        ? "one of these holds"
        : `these weigh ${rule.at_least}`;
    const items = parts.map((part) => html("li", {}, conditionWords(part)));
    return [lead, weight, ":", html("ul", {}, items)];
  }
  const near =
    rule.radius === undefined ? `at least ${rule.similarity} alike` : `at most ${rule.radius} apart`;
  const how = rule.metric === "equal" ? "the same" : `${near} by ${rule.metric}`;
  return [`${fieldText(rule.field)} is ${how}`, rule.blank === "match" && " or blank", weight];
}

/** @param {Rule} rule */
function ruleWords(rule) {
  const { score, among } = rule;
  if (!score) return [html("div", {}, "Two rows match if ", conditionWords(rule))];
  const points = score.of.map((item) => html("li", {}, pointsText(item)));
  const equal = score.or_equal_in && ` Equal rows always match if ${score.or_equal_in} columns are filled.`;
  return [
    html("p", {}, barsText(score), " A blank earns nothing.", equal || ""),
    html("ul", {}, points),
    html("div", {}, among && ["They are compared only if ", ...conditionWords(among)]),
  ];
}

/** @param {(text: string | undefined) => void} use gets the edited rule, or nothing to have one learnt */
export function rulePanel(use) {
  const words = html("div", { id: "rule-words" });
  const editor = html("textarea", { name: "rule", rows: 14, spellcheck: "false" });
  let shown = "";
  const apply = (/** @type {string | undefined} */ text) => {
    shown = editor.value;
    use(text);
  };
  const element = html(
    "div",
    { class: "card padded stack" },
    words,
    field("Rule", editor),
    note("Your answers are still obeyed under an edited rule, but no longer tune it."),
    html(
      "div",
      { class: "actions" },
      html("button", { id: "apply-rule", class: "primary", onclick: () => apply(editor.value) }, "Apply"),
      html("button", { id: "learn-rule", onclick: () => apply(undefined) }, "Learn it anew"),
    ),
  );
  return {
    element,
    /** @param {string} text */
    show(text) {
      words.replaceChildren(...ruleWords(JSON.parse(text)));
      // An edit that is under way is kept.
      if (editor.value === shown) editor.value = shown = text;
    },
  };
}
