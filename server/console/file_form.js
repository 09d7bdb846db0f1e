// The settings for cleaning a file. Each control is named after its parameter of /v1/dedup.

import { field, html, select } from "./dom.js";
import { asText } from "./format.js";

const METRICS = {
  hamming: "hashes (hamming)",
  levenshtein: "short texts (levenshtein)",
  osa: "typing errors (osa)",
  indel: "insertions and deletions (indel)",
  jaccard: "sets and documents (jaccard)",
  simhash: "long documents (simhash)",
};
const FORMATS = { lines: "lines", csv: "CSV", tsv: "TSV", json: "JSON" };
const ENCODINGS = { "": "hex", decimal: "decimal", binary: "binary", base64: "base64" };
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
 * How to read the file.
 * @param {string} format
 * @param {string} charset
 */
export const readingFields = (format, charset) => [
  field("Format", select("format", FORMATS, format)),
  field("Charset", html("input", { name: "charset", value: charset, placeholder: "utf-8", size: 12 })),
];

/**
 * Which columns to use.
 * @param {string[]} columns none if they are not known
 * @param {string} compared
 */
function columnFields(columns, compared) {
  if (!columns.length) {
    return [
      field("Compare the fields", html("input", { name: "value_field", placeholder: "value" })),
      field("Name rows by", html("input", { name: "id_field", placeholder: "id" })),
    ];
  }
  const ids = Object.fromEntries(columns.map((name) => [name, name]));
  const id = columns.find((name) => name.toLowerCase() === "id");
  return [
    field("Name rows by", select("id_field", id ? ids : { "": "their line", ...ids }, id ?? "")),
    checkboxes("Compare the columns", "value_field", columns, [compared]),
  ];
}

/**
 * The controls, set to a first guess from the file's first rows.
 * @param {import("./file_preview.js").Preview} preview
 * @param {string} format
 */
export function settingFields({ columns, rows }, format) {
  const sample = (/** @type {string} */ name) =>
    rows
      .slice(0, 20)
      .map(({ fields }) => asText(fields[name]))
      .filter(Boolean);
  const compared =
    columns.find((name) => /^(value|text|name|title|\w*hash)$/i.test(name)) ??
    columns.find((name) => !/^id$/i.test(name) && sample(name).some((text) => /\p{L}/u.test(text))) ??
    columns[0] ??
    "value";
  const values = sample(compared);
  const hashes = values.filter((text) => /^(0x)?[\da-f]{16,}(\s|$)/i.test(text)).length > values.length / 2;
  const metric = hashes
    ? "hamming"
    : values.some((text) => text.length > 80 || text.startsWith("["))
      ? "jaccard"
      : "osa";
  return [
    html(
      "div",
      { class: "fields" },
      field("Metric", select("metric", METRICS, metric)),
      field(
        "Radius",
        html("input", { name: "radius", type: "number", min: 0, value: hashes ? 4 : 2, required: true }),
      ),
      field(
        "Similarity",
        html("input", {
          name: "similarity",
          type: "number",
          min: 0,
          max: 1,
          step: "any",
          value: 0.8,
          required: true,
        }),
      ),
      field(
        "Tokens",
        html("input", {
          name: "tokens",
          placeholder: "words",
          size: 12,
          title: "words, whitespace, words:N or chars:N",
        }),
      ),
      field("Written in", select("encoding", ENCODINGS)),
      checkboxes("Ignore", "ignore", IGNORABLE, ["case"]),
    ),
    format !== "lines" && html("div", { class: "fields" }, columnFields(columns, compared)),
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
 * @param {HTMLFormElement} form
 * @returns {Record<string, string>}
 */
export function queryOf(form) {
  const data = new FormData(form);
  return Object.fromEntries(Array.from(data.keys(), (name) => [name, data.getAll(name).join(",")]));
}
