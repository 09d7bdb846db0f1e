// The controls for a new collection's settings: those of a metric, or a rule.

import { field, html, note, select } from "./dom.js";
import { labelOf, metricOf, metrics, stepOf } from "./metrics.js";

/** @typedef {import("./metrics.js").Setting} Setting */

/**
 * @param {string} legend
 * @param {string} name
 * @param {string[]} values
 * @param {string[]} ticked
 */
export function tickBoxes(legend, name, values, ticked = []) {
  const box = (/** @type {string} */ value) =>
    html(
      "label",
      {},
      html("input", { type: "checkbox", name, value, checked: ticked.includes(value) }),
      value,
    );
  return html("fieldset", {}, html("legend", {}, legend), values.map(box));
}

/**
 * Has the form refuse the control while its text is no JSON.
 * @param {HTMLInputElement | HTMLTextAreaElement} control
 */
function requireJson(control) {
  try {
    if (control.value.trim()) JSON.parse(control.value);
    control.setCustomValidity("");
  } catch (error) {
    control.setCustomValidity(`This is not JSON: ${/** @type {Error} */ (error).message}`);
  }
}

/** @param {Setting} setting */
function settingField(setting) {
  const { name, type, help, choices, required } = setting;
  const label = labelOf(setting);
  if (type === "array") return tickBoxes(label, name, choices);
  const options = Object.fromEntries([["", "default"], ...choices.map((choice) => [choice, choice])]);
  const step = stepOf(setting);
  const input = html("input", { name, required, ...(step && { type: "number", min: 0, step }) });
  if (type === "object") input.oninput = () => requireJson(input);
  const control = choices.length ? select(name, options) : input;
  return html("label", { class: "explained" }, label, control, html("small", {}, help));
}

/** @param {import("./metrics.js").Metric} metric */
function metricFields({ settings, one_of }) {
  const others = settings.filter(({ name }) => !one_of.includes(name)).map(settingField);
  if (!one_of.length) return others;
  const thresholds = settings.filter(({ name }) => one_of.includes(name));
  const choice = select("threshold", Object.fromEntries(thresholds.map(({ name }) => [name, name])));
  const chosen = () => settingField({ ...thresholds[choice.selectedIndex], required: true });
  const box = html("div", {}, chosen());
  choice.onchange = () => box.replaceChildren(chosen());
  return [field("Match by", choice), box, ...others];
}

function ruleFields() {
  const text = html("textarea", { name: "rule", required: true, rows: 8, spellcheck: "false" });
  text.oninput = () => requireJson(text);
  const picker = html("input", { type: "file", accept: ".json" });
  picker.onchange = async () => {
    text.value = (await picker.files?.[0]?.text()) ?? text.value;
    requireJson(text);
  };
  return [
    html("label", { class: "whole" }, "Rule", text),
    field("Or take it from a file", picker),
    note("To have a rule learnt, ", html("a", { href: "#" }, "drop a table"), "."),
  ];
}

/** The choice of a metric, and a box that follows it with that metric's controls. */
export function settingsControls() {
  const labels = metrics.map(({ name, summary }) => [name, `${name}: ${summary}`]);
  const metric = select("metric", { ...Object.fromEntries(labels), rule: "a rule over several fields" });
  const fields = () =>
    metric.value === "rule" ? ruleFields() : metricFields(metricOf({ metric: metric.value }));
  const box = html("div", { class: "fields settings" }, fields());
  metric.onchange = () => box.replaceChildren(...fields());
  return { choice: html("label", { class: "wide" }, "Metric", metric), box };
}

/**
 * The settings as the server takes them. Blank ones are left to it.
 * @param {FormData} data
 */
export function settingsIn(data) {
  const metric = `${data.get("metric")}`;
  if (metric === "rule") return { rule: JSON.parse(`${data.get("rule")}`) };
  /** @param {Setting} setting */
  function valueOf(setting) {
    const text = `${data.get(setting.name)}`;
    if (setting.type === "array") return data.getAll(setting.name);
    if (stepOf(setting)) return Number(text);
    return setting.type === "object" || setting.choices.includes("true") ? JSON.parse(text) : text;
  }
  const given = metricOf({ metric }).settings.filter(({ name }) => `${data.get(name) ?? ""}`.trim());
  return { metric, ...Object.fromEntries(given.map((setting) => [setting.name, valueOf(setting)])) };
}
