// How a file is read: the controls for that, and what /v1/inspect says came of it.

import { field, html, note, row, select, table } from "./dom.js";
import { clipped, counted, figure } from "./format.js";

/**
 * @typedef {{name: string, kind: string, filled: number, distinct: number}} Column
 * @typedef {{format: string, header: number | null, rows: number, columns: Column[],
 *            sample: Record<string, string>[], settings: Record<string, any>}} Inspection
 */

/** @type {Record<string, string>} */
const FORMATS = { lines: "lines", csv: "CSV", tsv: "TSV", json: "JSON", ndjson: "JSON lines" };
const FORMAT_OF_EXTENSION = new Map(
  Object.entries({ csv: "csv", tsv: "tsv", tab: "tsv", json: "json", ndjson: "ndjson", jsonl: "ndjson" }),
);
const ESCAPES = { "": "are doubled", backslash: "follow a backslash", none: "are plain text" };
const PARAMETERS = ["format", "charset", "header", "missing", "escape"];
const HASH_SHAPES = {
  hex: /^(0x)?(?=\d*[a-f])([\da-f]{16})+$/i,
  base64: /^([\w+/]{11}=|[\w+/]{22}==|[\w+/]{43}=)$/,
};
const HASH_NAME = /^(value|pdq|fingerprint|(p|d|a|w|sim|image)?_?hash)/i;
const MOST_COLUMNS = 50;

/**
 * @param {File} file
 * @returns {Parameters<import("./api.js").Api["call"]>[2]}
 */
export const uploadOf = (file) => ({
  body: file,
  headers: {
    "Content-Type": "application/octet-stream",
    ...(/\.gz$/i.test(file.name) && { "Content-Encoding": "gzip" }),
  },
});

/**
 * Each control is named after its parameter. What is left blank is left to the server.
 * @param {File} file
 * @param {string} prefix of the parameters: other_ for a second table
 */
export function readingFields(file, prefix) {
  const extension = file.name.toLowerCase().match(/\.(\w+)(\.gz)?$/)?.[1] ?? "";
  const input = (/** @type {string} */ name, /** @type {string} */ usual, /** @type {string} */ title) =>
    html("input", { size: 10, name: prefix + name, placeholder: prefix ? "as above" : usual, title });
  const formats = { "": "as found", ...FORMATS };
  return [
    field("Format", select(`${prefix}format`, formats, FORMAT_OF_EXTENSION.get(extension))),
    field("Charset", input("charset", "utf-8", "Such as windows-1252")),
    field("Header line", input("header", "as found", "A number, or none")),
    field("No value", input("missing", "N/A,NULL,…", "A comma alone: none")),
    field("Quotes in cells", select(`${prefix}escape`, ESCAPES)),
  ];
}

/**
 * The server takes a column for text if its hashes are in base64, if a single one is damaged, or if each
 * follows its id on a line. Read as hashes, the last two get an error that says what to do.
 * @param {Inspection} inspection
 */
function noticeHashes({ format, settings, sample }) {
  if (settings.encoding) return;
  const cells = sample
    .map((cells) => cells[settings.value_field ?? "value"] ?? "")
    .map((cell) => (format === "lines" ? cell.replace(/^\S+\s+/, "") : cell));
  for (const [encoding, shape] of Object.entries(HASH_SHAPES)) {
    if (2 * cells.filter((cell) => shape.test(cell)).length <= cells.length) continue;
    Object.assign(settings, { metric: "hamming", radius: 4, encoding });
  }
}

/**
 * @param {import("./api.js").Api} api
 * @param {File} file
 * @param {Record<string, string>} reading the parameters of both tables
 * @param {boolean} [isOther] whether it is the second, which is read as the first unless they say otherwise
 * @returns {Promise<Inspection>}
 */
export async function inspect(api, file, reading, isOther = false) {
  const own = (/** @type {string} */ name) =>
    isOther ? (reading[`other_${name}`] ?? (name === "format" ? "" : reading[name])) : reading[name];
  const query = Object.fromEntries(PARAMETERS.map((name) => [name, own(name)]));
  const inspection = await api
    .json("/v1/inspect", { ...query, value_field: reading.value_field }, uploadOf(file))
    .catch((error) => {
      if (isOther && error.draft) {
        error.draft = error.draft.replace(new RegExp(`⟦(?=${PARAMETERS.join("|")})`, "g"), "⟦other_");
      }
      throw error;
    });
  noticeHashes(inspection);
  return inspection;
}

/** @param {Inspection} inspection */
export const holdsHashes = ({ columns, settings }) =>
  settings.encoding && (columns.length <= 2 || HASH_NAME.test(settings.value_field ?? "value"));

/**
 * Lines, bare values and hashes have no columns to learn a rule from.
 * @param {Inspection} inspection
 */
export function suitsAMetric(inspection) {
  const isBare = inspection.columns.every(({ name }) => name === "id" || name === "value");
  return inspection.format === "lines" || holdsHashes(inspection) || isBare;
}

/** @param {Inspection} inspection */
export function readingReport({ format, header, rows, columns, sample }) {
  const isTable = format === "csv" || format === "tsv";
  const where = !isTable ? "" : header ? `, with the header on line ${header}` : ", without a header";
  const shown = columns.slice(0, MOST_COLUMNS);
  const about = shown.map(({ kind, filled, distinct }) =>
    note(`${kind} · ${figure(filled)} filled · ${figure(distinct)} distinct`),
  );
  const first = sample
    .map((cells) => new Map(Object.entries(cells)))
    .map((cells) => row(...shown.map(({ name }) => clipped(cells.get(name) ?? "", 80))));
  const headings = shown.map(({ name }) => name);
  return {
    summary: `Read as ${FORMATS[format]}${where}: ${counted(rows, "row")}`,
    sample: html(
      "div",
      { class: "scroll" },
      table(headings, [row(...about), ...first]),
      columns.length > shown.length && note(`The first ${MOST_COLUMNS} columns are shown.`),
    ),
  };
}
