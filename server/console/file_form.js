// The settings for cleaning a file. Each control but `threshold` is named after its parameter of /v1/dedup.

import { field, groupOf, html, select } from "./dom.js";
import { choicesOf, comparesValues, labelOf, metricOf, metrics, settingOf, stepOf } from "./metrics.js";

const ENCODINGS = { "": "as found", hex: "hex", decimal: "decimal", binary: "binary", base64: "base64" };
const THRESHOLDS = { radius: "radius", similarity: "similarity" };
// These stand in the fields for which the server suggests nothing.
const FIRST_TRY = { radius: 2, similarity: 0.8, ignore: "case" };

/**
 * @param {string} legend
 * @param {string} name
 * @param {string[]} values
 * @param {string[]} ticked
 */
function checkboxes(legend, name, values, ticked) {
  const boxes = values.map((value) =>
    html(
      "label",
      {},
      html("input", { type: "checkbox", name, value, checked: ticked.includes(value) }),
      value,
    ),
  );
  return html("fieldset", {}, html("legend", {}, legend), boxes);
}

/**
 * Which columns to use.
 * @param {import("./file_reading.js").Inspection} inspection
 */
function columnFields({ columns, settings }) {
  const names = columns.map(({ name }) => name).filter(Boolean);
  const ids = { "": "id, or else their line", ...Object.fromEntries(names.map((name) => [name, name])) };
  const compared = settings.value_field ?? "value";
  const ticked = names.includes(compared) ? [compared] : compared.split(",");
  return [
    field("Name rows by", select("id_field", ids, settings.id_field ?? "")),
    checkboxes("Compare the columns", "value_field", names, ticked),
  ];
}

/**
 * @param {import("./metrics.js").Setting} setting
 * @param {string | number} [value]
 */
function settingField(setting, value = "") {
  const { name, type, help, choices } = setting;
  const label = labelOf(setting);
  if (type === "array" && choices.length) return checkboxes(label, name, choices, `${value}`.split(","));
  if (choices.length) return field(label, select(name, choicesOf(setting), `${value}`));
  const kind = stepOf(setting) ? { type: "number", min: 0 } : { size: 12 };
  return field(label, html("input", { ...kind, name, value, title: help }));
}

/** The settings of all metrics, each once. */
const allSettings = () => [
  ...new Map(metrics.flatMap(({ settings }) => settings).map((each) => [each.name, each])).values(),
];

/**
 * The controls, set to what the server suggests.
 * @param {import("./file_reading.js").Inspection} inspection
 */
export function settingFields(inspection) {
  /** @type {Record<string, any>} */
  const suggested = { ...FIRST_TRY, ...inspection.settings };
  const labels = metrics.filter(comparesValues).map(({ name, summary }) => [name, `${name}: ${summary}`]);
  return [
    html(
      "div",
      { class: "fields" },
      field("Metric", select("metric", Object.fromEntries(labels), suggested.metric)),
      field("Match by", select("threshold", THRESHOLDS, "radius")),
      allSettings().map((setting) => settingField(setting, suggested[setting.name])),
      field("Encoding", select("encoding", ENCODINGS, suggested.encoding)),
    ),
    inspection.format !== "lines" && html("div", { class: "fields" }, columnFields(inspection)),
  ];
}

/**
 * Hides what the chosen metric does not take, which also keeps it out of the query.
 * @param {HTMLFormElement} form
 */
export function fitToMetric(form) {
  const metric = metricOf({ metric: form.metric.value });
  groupOf(form.threshold).hidden = !metric.one_of.length;
  for (const name of ["encoding", ...allSettings().map((setting) => setting.name)]) {
    const setting = settingOf(metric, name);
    const isChosen = metric.one_of.includes(name) ? form.threshold.value === name : undefined;
    const applies = name === "encoding" ? metric.values === "hash" : (isChosen ?? setting);
    /** @type {NodeListOf<HTMLInputElement>} */
    const controls = form.querySelectorAll(`[name="${name}"]`);
    for (const control of controls) {
      control.disabled = groupOf(control).hidden = !applies;
      control.required = Boolean(isChosen ?? setting?.required);
      if (setting) control.step = stepOf(setting) ?? "";
    }
  }
}

/**
 * The controls that are not blank.
 * @param {HTMLFormElement} form
 * @returns {Record<string, string>}
 */
export function queryOf(form) {
  const data = new FormData(form);
  data.delete("threshold");
  const given = Array.from(data.keys(), (name) => [name, data.getAll(name).join(",")]);
  return Object.fromEntries(given.filter(([, value]) => value));
}

/**
 * The parameters of the comparison. A list of columns cannot hold a name with a comma, but a rule can.
 * @param {HTMLFormElement} form
 * @returns {Record<string, string>}
 */
export function comparisonOf(form) {
  const query = queryOf(form);
  const columns = new FormData(form).getAll("value_field").map(String);
  if (columns.length < 2 || !columns.some((name) => name.includes(","))) return query;
  /** @type {Record<string, unknown>} */
  const rule = { field: columns, metric: query.metric };
  for (const setting of metricOf({ metric: query.metric }).settings) {
    const value = query[setting.name];
    if (value)
      rule[setting.name] = stepOf(setting)
        ? Number(value)
        : setting.type === "array"
          ? value.split(",")
          : value;
  }
  return { rule: JSON.stringify(rule), id_field: query.id_field, encoding: query.encoding };
}

/**
 * @param {HTMLFormElement} form
 * @param {string} name of the control that was changed
 * @param {Map<string, string[]>} chosen
 */
export function remember(form, name, chosen) {
  chosen.set(name, new FormData(form).getAll(name).map(String));
}

/**
 * Sets the controls as they were remembered, unless a choice is no longer offered.
 * @param {HTMLFormElement} form
 * @param {Map<string, string[]>} chosen
 */
export function restore(form, chosen) {
  for (const [name, values] of chosen) {
    const inputs = Array.from(form.querySelectorAll("input")).filter((input) => input.name === name);
    const menu = Array.from(form.querySelectorAll("select")).find((each) => each.name === name);
    if (menu) {
      if (Array.from(menu.options).some(({ value }) => value === values[0])) menu.value = values[0];
    } else if (inputs[0]?.type !== "checkbox") {
      for (const input of inputs) input.value = values[0];
    } else if (!values.length || inputs.some(({ value }) => values.includes(value))) {
      for (const input of inputs) input.checked = values.includes(input.value);
    }
  }
}
