// The settings for cleaning a file. Each control is named after its parameter of /v1/dedup.

import { field, groupOf, html, select } from "./dom.js";
import { comparesValues, metricOf, metrics, settingOf } from "./metrics.js";

const ENCODINGS = { "": "as found", hex: "hex", decimal: "decimal", binary: "binary", base64: "base64" };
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
function settingField({ name, type, help, choices }, value = "") {
  const label = name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");
  if (type === "array" && choices.length) return checkboxes(label, name, choices, `${value}`.split(","));
  const step = { integer: 1, number: "any" }[type];
  const kind = step ? { type: "number", min: 0, step } : { size: 12 };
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
  const suggested = { ...FIRST_TRY, ...inspection.settings };
  const labels = metrics.filter(comparesValues).map(({ name, summary }) => [name, `${name}: ${summary}`]);
  return [
    html(
      "div",
      { class: "fields" },
      field("Metric", select("metric", Object.fromEntries(labels), suggested.metric)),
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
  for (const name of ["encoding", ...allSettings().map((setting) => setting.name)]) {
    const setting = settingOf(metric, name);
    const applies = name === "encoding" ? metric.values === "hash" : setting;
    for (const control of form.querySelectorAll(`[name="${name}"]`)) {
      control.disabled = groupOf(control).hidden = !applies;
      control.required = Boolean(setting?.required);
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
  const given = Array.from(data.keys(), (name) => [name, data.getAll(name).join(",")]);
  return Object.fromEntries(given.filter(([, value]) => value));
}
