// How a file is read: the controls for that, and what /v1/inspect says came of it.

import { field, html, note, row, select, table } from "./dom.js";
import { clipped, counted, figure } from "./format.js";

/**
 * @typedef {{name: string, kind: string, filled: number, distinct: number}} Column
 * @typedef {{format: string, header: number | null, rows: number, columns: Column[],
 *            sample: Record<string, string>[], settings: Record<string, any>}} Inspection
 */

const FORMATS = { lines: "lines", csv: "CSV", tsv: "TSV", json: "JSON", ndjson: "JSON lines" };
const FORMAT_OF_EXTENSION = new Map(
  Object.entries({ csv: "csv", tsv: "tsv", tab: "tsv", json: "json", ndjson: "ndjson", jsonl: "ndjson" }),
);
const ESCAPES = { "": "are doubled", backslash: "follow a backslash", none: "are plain text" };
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
 */
export function readingFields(file) {
  const extension = file.name.toLowerCase().match(/\.(\w+)(\.gz)?$/)?.[1] ?? "";
  const input = (/** @type {import("./dom.js").Attributes} */ attributes) =>
    html("input", { size: 10, ...attributes });
  return [
    field("Format", select("format", { "": "as found", ...FORMATS }, FORMAT_OF_EXTENSION.get(extension))),
    field("Charset", input({ name: "charset", placeholder: "utf-8" })),
    field("Header line", input({ name: "header", placeholder: "as found", title: "A number, or none" })),
    field("No value", input({ name: "missing", placeholder: "N/A,NULL,…", title: "A comma alone: none" })),
    field("Quotes in cells", select("escape", ESCAPES)),
  ];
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
  return html(
    "details",
    { id: "reading" },
    html("summary", {}, `Read as ${FORMATS[format]}${where}: ${counted(rows, "row")}`),
    html("div", { class: "scroll" }, table(headings, [row(...about), ...first])),
    columns.length > shown.length && note(`The first ${MOST_COLUMNS} columns are shown.`),
  );
}
