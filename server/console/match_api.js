// What the page asks of /v1/match about the dropped tables.

import { csvOf, parseCsv, textOf, unguarded } from "./csv.js";

/**
 * @typedef {import("./api.js").Api} Api
 * @typedef {{file: File, inspection: import("./file_reading.js").Inspection,
 *            inspectAs: (reading: Record<string, string>) => Promise<void>}} Table
 * @typedef {{a: string, b: string, score: number, columns: string[], rows: string[][]}} Pair
 * @typedef {{field: string | string[], blank: boolean, held: boolean, weight?: number}} Evidence
 * @typedef {{rule?: string, labels?: string}} Texts
 */

const MOST_REVIEWED = 2000;

/**
 * @param {Table} table
 */
export const isJson = ({ inspection }) => inspection.format.endsWith("json");

/**
 * @param {Record<string, File | string | undefined>} parts
 */
function formOf(parts) {
  const body = new FormData();
  for (const [name, part] of Object.entries(parts)) {
    if (part) body.append(name, typeof part === "string" ? new Blob([part]) : part);
  }
  return { body };
}

export class Matcher {
  /**
   * @param {Table[]} tables one or two
   * @param {Record<string, string>} reading
   */
  constructor(tables, reading) {
    this.tables = tables;
    this.reading = reading;
  }

  /** How to read the first table for the routes that take its first row for a header unless they are told. */
  get firstReading() {
    return { header: this.tables[0].inspection.settings.header, ...this.reading };
  }

  /**
   * @param {Record<string, string | number>} query
   * @param {Texts} texts
   * @returns {Parameters<Api["call"]>}
   */
  request(query, texts) {
    const [file, other] = this.tables.map((table) => table.file);
    return ["/v1/match", { ...this.reading, ...query }, formOf({ file, other, ...texts })];
  }

  /**
   * The rule that is learnt, or the given one as the server writes it.
   * @param {Api} api
   * @param {Texts} texts
   */
  async rule(api, texts) {
    return (await api.call(...this.request({ output: "rule" }, texts))).text();
  }

  /**
   * The pairs nearest to the threshold, on either side of it.
   * @param {Api} api
   * @param {Texts} texts
   * @returns {Promise<Pair[]>}
   */
  async doubtful(api, texts) {
    const answer = await api.call(...this.request({ output: "review", limit: MOST_REVIEWED }, texts));
    const [header, ...lines] = await parseCsv(await textOf(await answer.blob()));
    const side = (/** @type {string[]} */ cells, /** @type {number} */ which) =>
      cells.slice(4).filter((_, i) => i % 2 === which);
    const columns = side(header, 0).map((name) => name.slice("a_".length));
    return lines.map((cells) => ({
      a: cells[0],
      b: cells[1],
      score: Number(cells[3]),
      columns,
      rows: [0, 1].map((which) => side(cells, which).map(unguarded)),
    }));
  }

  /**
   * What each column adds for two rows. They are sent alone, and labelled as the same so that they are listed.
   * @param {Api} api
   * @param {string} rule
   * @param {string[]} columns
   * @param {string[][]} rows
   * @returns {Promise<Evidence[]>}
   */
  async evidence(api, rule, columns, rows) {
    const key = "row of the pair";
    const names = [key, ...columns];
    const named = rows.map((cells, i) => [`r${i}`, ...columns.map((_, column) => cells[column] ?? "")]);
    const asObject = (/** @type {string[]} */ cells) =>
      Object.fromEntries(cells.map((cell, i) => [names[i], listOrText(cell)]));
    const [file, reading] = isJson(this.tables[0])
      ? [JSON.stringify(named.map(asObject)), { format: "json" }]
      : [csvOf([names, ...named]), { format: "csv", header: "1" }];
    const query = {
      ...reading,
      id_field: key,
      missing: this.reading.missing,
      output: "pairs",
      explain: "true",
    };
    return (await api.json("/v1/match", query, formOf({ file, rule, labels: "a,b,same\nr0,r1,yes\n" })))
      .fields;
  }

  /**
   * The same for a match between two tables, whose columns only the whole tables can pair.
   * @param {Api} api
   * @param {Texts} texts
   * @param {number} place among the matches, in the first table's order
   * @returns {Promise<Evidence[]>}
   */
  async evidenceAcross(api, texts, place) {
    let passed = 0;
    for await (const pair of api.rows(...this.request({ output: "pairs", explain: "true" }, texts))) {
      if (passed++ === place) return pair.fields;
    }
    return [];
  }
}

/** @param {string} cell */
function listOrText(cell) {
  try {
    return cell.startsWith("[") ? JSON.parse(cell) : cell;
  } catch {
    return cell;
  }
}
