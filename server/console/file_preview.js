// Reads the start of a file, to offer its columns and to show its rows. What is a duplicate, and what is a bad
// row, the server alone decides.

import { parseJson } from "./api.js";
import { asText } from "./format.js";

/**
 * @typedef {{line: number, fields: Record<string, unknown>}} FileRow `line` as in the server's answers
 * @typedef {{columns: string[], rows: FileRow[]}} Preview lines have no columns, and a field `value`
 */

const MOST_CHARACTERS = 16e6;
const LINE_END = /\r\n|\n|\r/;
const FORMAT_OF_EXTENSION = new Map(
  Object.entries({ csv: "csv", tsv: "tsv", tab: "tsv", json: "json", ndjson: "json", jsonl: "json" }),
);

/** @param {File} file */
export const isGzip = (file) => /\.gz$/i.test(file.name);

/** @param {File} file */
export function formatOf(file) {
  const extension = file.name.toLowerCase().match(/\.(\w+)(\.gz)?$/)?.[1] ?? "";
  return FORMAT_OF_EXTENSION.get(extension) ?? "lines";
}

/**
 * @param {File} file
 * @param {string} charset
 */
async function startOf(file, charset) {
  const reader = (
    isGzip(file) ? file.stream().pipeThrough(new DecompressionStream("gzip")) : file.stream()
  ).getReader();
  let chunk = await reader.read();
  const mark = { "255,254": "utf-16le", "254,255": "utf-16be" }[`${chunk.value?.subarray(0, 2)}`];
  const decoder = new TextDecoder(mark ?? (charset || "utf-8"));
  let text = "";
  for (; !chunk.done && text.length < MOST_CHARACTERS; chunk = await reader.read())
    text += decoder.decode(chunk.value, { stream: true });
  await reader.cancel();
  return chunk.done ? text : text.slice(0, text.lastIndexOf("\n") + 1);
}

/**
 * @param {string} text
 * @param {string} delimiter
 */
function tableRows(text, delimiter) {
  const cell = new RegExp(
    `(?: *"([^"]*(?:""[^"]*)*)" *|([^${delimiter}\r\n]*))([${delimiter}]|\r\n|\n|\r|$)`,
    "y",
  );
  /** @type {{line: number, cells: string[]}[]} */
  const rows = [{ line: 1, cells: [] }];
  for (let line = 1, found; cell.lastIndex < text.length && (found = cell.exec(text));) {
    const [, quoted, bare, end] = found;
    rows[rows.length - 1].cells.push((quoted?.replaceAll('""', '"') ?? bare).trim());
    if (quoted) line += quoted.split(LINE_END).length - 1;
    if (end !== delimiter) rows.push({ line: ++line, cells: [] });
  }
  return rows.filter(({ cells }) => cells.some(Boolean));
}

/**
 * The header is taken to be the first full row of the commonest width.
 * @param {string} text
 * @returns {Preview}
 */
function readTable(text) {
  const [best] = [",", ";", "\t", "|"]
    .flatMap((delimiter) => {
      const shapes = Map.groupBy(tableRows(text.slice(0, 65536), delimiter), ({ cells }) => cells.length);
      return Array.from(shapes, ([width, rows]) => ({
        delimiter,
        width,
        rows,
        weight: rows.length * Math.min(width, 2),
      }));
    })
    .sort((a, b) => b.weight - a.weight || b.width - a.width);
  if (!best) return { columns: [], rows: [] };
  const header =
    best.rows.find(({ cells }) => cells.filter(Boolean).length >= Math.min(best.width, 2)) ?? best.rows[0];
  const rows = tableRows(text, best.delimiter).filter(({ line }) => line > header.line);
  return {
    columns: header.cells.filter(Boolean),
    rows: rows.map(({ line, cells }) => ({
      line,
      fields: Object.fromEntries(header.cells.map((name, i) => [name, cells[i] ?? ""])),
    })),
  };
}

/** @param {string} text */
const linesOf = (text) =>
  text
    .split(LINE_END)
    .map((content, i) => ({ line: i + 1, content: content.trim() }))
    .filter(({ content }) => content);

/**
 * @param {string} text
 * @returns {Preview}
 */
function readJson(text) {
  /** @type {{line: number, item: any}[]} */
  const items = text.trimStart().startsWith("[")
    ? parseJson(text).map((/** @type {unknown} */ item, /** @type {number} */ i) => ({ line: i + 1, item }))
    : linesOf(text).map(({ line, content }) => ({ line, item: parseJson(content) }));
  const rows = items.map(({ line, item }) => ({
    line,
    fields: item?.constructor === Object ? item : { value: item },
  }));
  return { columns: [...new Set(rows.slice(0, 100).flatMap(({ fields }) => Object.keys(fields)))], rows };
}

/**
 * Has no rows if the file cannot be read here.
 * @param {File} file
 * @param {string} format
 * @param {string} charset
 * @returns {Promise<Preview>}
 */
export async function preview(file, format, charset) {
  try {
    const text = await startOf(file, charset);
    if (format === "lines")
      return {
        columns: [],
        rows: linesOf(text).map(({ line, content }) => ({ line, fields: { value: content } })),
      };
    return format === "json" ? readJson(text) : readTable(text);
  } catch {
    return { columns: [], rows: [] };
  }
}

/**
 * A row as the server takes it under these parameters, with a hash in hex.
 * @param {FileRow} row
 * @param {Record<string, string>} query
 * @returns {import("./api.js").Item}
 */
export function itemOf({ line, fields }, query) {
  const idField = query.id_field || "id";
  const given = query.value_field || "value";
  const valueFields = Object.hasOwn(fields, given) ? [given] : given.split(",").map((name) => name.trim());
  let id = asText(fields[idField]);
  let value =
    valueFields.length === 1
      ? fields[valueFields[0]]
      : valueFields
          .map((name) => asText(fields[name]))
          .filter(Boolean)
          .join(" ");
  if (query.metric === "hamming") {
    if (query.format === "lines") [, value, id] = asText(value).match(/^(\S*)\s*(.*)$/s) ?? [];
    value = inHex(asText(value), typeof value === "string" ? query.encoding : "decimal");
  }
  const meta = Object.fromEntries(
    Object.entries(fields).filter(([name]) => name !== idField && !valueFields.includes(name)),
  );
  return { id: id || `${line}`, value, meta };
}

/**
 * Gives back as it is what is no hash.
 * @param {string} hash
 * @param {string} encoding
 */
function inHex(hash, encoding) {
  if (encoding === "decimal" && /^-?\d+$/.test(hash))
    return (hash.startsWith("-") ? BigInt.asUintN(64, BigInt(hash)) : BigInt(hash)).toString(16);
  if (encoding === "binary" && /^(0b)?[01]+$/.test(hash))
    return BigInt(`0b${hash.replace("0b", "")}`).toString(16);
  if (encoding !== "base64" || !/^[\w+/-]{2,}=*$/.test(hash)) return hash;
  const octets = atob(hash.replaceAll("-", "+").replaceAll("_", "/").replaceAll("=", ""));
  return Array.from(octets, (octet) => octet.charCodeAt(0).toString(16).padStart(2, "0")).join("");
}
