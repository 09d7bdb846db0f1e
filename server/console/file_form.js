// The settings for cleaning a file. Each control is named after its parameter of /v1/dedup.

import { field, html, select } from "./dom.js";

const METRICS = {
  hamming: "hashes (hamming)",
  levenshtein: "short texts (levenshtein)",
  osa: "typing errors (osa)",
  indel: "insertions and deletions (indel)",
  jaccard: "sets and documents (jaccard)",
  simhash: "long documents (simhash)",
};
const ENCODINGS = { "": "as found", hex: "hex", decimal: "decimal", binary: "binary", base64: "base64" };
const IGNORABLE = ["case", "accents", "punctuation", "spaces"];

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
  return html("fieldset", { name: `${name}s` }, html("legend", {}, legend), boxes);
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
 * The controls, set to what the server suggests.
 * @param {import("./file_reading.js").Inspection} inspection
 */
export function settingFields(inspection) {
  const { metric, radius = 2, similarity = 0.8, tokens, encoding, ignore = "case" } = inspection.settings;
  const threshold = { type: "number", min: 0, required: true };
  return [
    html(
      "div",
      { class: "fields" },
      field("Metric", select("metric", METRICS, metric)),
      field("Radius", html("input", { ...threshold, name: "radius", value: radius })),
      field(
        "Similarity",
        html("input", { ...threshold, name: "similarity", max: 1, step: "any", value: similarity }),
      ),
      field(
        "Tokens",
        html("input", {
          name: "tokens",
          value: tokens,
          placeholder: "words",
          size: 12,
          title: "words, whitespace, words:N or chars:N",
        }),
      ),
      field("Written in", select("encoding", ENCODINGS, encoding)),
      checkboxes("Ignore", "ignore", IGNORABLE, `${ignore}`.split(",")),
    ),
    inspection.format !== "lines" && html("div", { class: "fields" }, columnFields(inspection)),
  ];
}

/**
 * Hides what the chosen metric does not take, which also keeps it out of the query.
 * @param {HTMLFormElement} form
 */
export function fitToMetric(form) {
  const metric = form.metric.value;
  const applies = {
    radius: metric !== "jaccard",
    similarity: metric === "jaccard",
    tokens: metric === "jaccard" || metric === "simhash",
    encoding: metric === "hamming",
    ignores: metric !== "hamming",
  };
  for (const [name, wanted] of Object.entries(applies)) {
    form[name].disabled = form[name].closest("label, fieldset").hidden = !wanted;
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
