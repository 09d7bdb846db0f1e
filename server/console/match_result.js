// Turns the marked table into groups of rows.

import { parseJson } from "./api.js";
import { parseCsv, textOf } from "./csv.js";
import { asText } from "./format.js";
import { isJson } from "./match_api.js";

/**
 * @typedef {import("./match_api.js").Table} Table
 * @typedef {{name: string, rows: string[][], scores: number[], least: number, place: number}} Group
 * @typedef {{rows: number, columns: string[], groups: Group[], hasHeader: boolean, ownColumn: string}} Result
 */

/** @param {Table} table */
const namesOf = ({ inspection }) => inspection.columns.map(({ name }) => name);

/**
 * @param {any} object
 * @param {string} path a key, or keys with dots between them
 * @returns {unknown}
 */
function fieldAt(object, path) {
  if (!object || typeof object !== "object") return undefined;
  if (Object.hasOwn(object, path)) return object[path];
  const outer = Object.keys(object).find((key) => path.startsWith(`${key}.`));
  return outer === undefined ? undefined : fieldAt(object[outer], path.slice(outer.length + 1));
}

/**
 * Marked JSON rows, laid out as a marked table with its header.
 * @param {string} text
 * @param {Table[]} tables
 */
function asTable(text, tables) {
  const [own, others = []] = tables.map(namesOf);
  const unused = (/** @type {string} */ wanted) => {
    let name = wanted;
    for (let n = 2; own.some((each) => each.toLowerCase() === name); ++n) name = `${wanted}_${n}`;
    return name;
  };
  const front = (tables.length > 1 ? ["match", "score"] : ["entity", "entity_size", "score"]).map(unused);
  const paths = [...front, ...own, ...others.map((name) => `${unused("other")}.${name}`)];
  /** @type {unknown[]} */
  const objects = /^\s*\[/.test(text)
    ? parseJson(text)
    : text
        .trim()
        .split(/\n(?=\{)/)
        .map(parseJson);
  const rows = objects.map((object) => paths.map((path) => asText(fieldAt(object, path))));
  return [[...front, ...own, ...others.map((name) => `other_${name}`)], ...rows];
}

/**
 * @param {string[]} header
 * @param {string[][]} lines
 */
function entities(header, lines) {
  /** @type {Map<string, Group>} */
  const groups = new Map();
  for (const cells of lines) {
    const [name, size, score] = cells;
    if (!(Number(size) > 1)) continue;
    const group = groups.get(name) ?? { name, rows: [], scores: [], least: 1, place: groups.size };
    groups.set(name, group);
    group.rows.push(cells.slice(3));
    group.scores.push(Number(score));
    group.least = Math.min(group.least, Number(score));
  }
  return { columns: header.slice(3), groups: [...groups.values()] };
}

/**
 * Each row that has a match, over that match. A column goes under the one that it most often equals.
 * @param {string[]} header
 * @param {string[][]} lines
 * @param {number} width of the first table
 */
function matches(header, lines, width) {
  const found = lines.filter(([match]) => match);
  const sample = found.slice(0, 200).map((cells) => cells.map((cell) => cell.toLowerCase()));
  const layout = header.slice(2, 2 + width).map((name, i) => ({ name, above: 2 + i, below: -1 }));
  for (let below = 2 + width; below < header.length; ++below) {
    const name = header[below].replace(/^other_/, "");
    const likeness = layout.map((column) =>
      column.below >= 0 || column.above < 0
        ? 0
        : sample.filter((cells) => cells[below] && cells[below] === cells[column.above]).length +
          Number(column.name === name),
    );
    const best = Math.max(...likeness);
    const twin = best > 0 ? layout[likeness.indexOf(best)] : undefined;
    if (twin) Object.assign(twin, { below, name: twin.name === name ? name : `${twin.name} / ${name}` });
    else layout.push({ name, above: -1, below });
  }
  const groups = found.map((cells, place) => ({
    name: cells[0],
    rows: [layout.map(({ above }) => cells[above] ?? ""), layout.map(({ below }) => cells[below] ?? "")],
    scores: [Number(cells[1]), Number(cells[1])],
    least: Number(cells[1]),
    place,
  }));
  return { columns: layout.map(({ name }) => name), groups };
}

/**
 * @param {Response} marked
 * @param {Table[]} tables
 * @returns {Promise<Result>} with the doubtful groups first
 */
export async function resultOf(marked, tables) {
  const text = await textOf(await marked.blob(), marked.headers.get("Content-Type"));
  const lines = isJson(tables[0]) ? asTable(text, tables) : await parseCsv(text);
  const hasHeader = /^(entity_size|score)/.test(lines[0][1]);
  const front = tables.length > 1 ? 2 : 3;
  const header = (hasHeader && lines.shift()) || lines[0].map((_, i) => `${i - front + 1}`);
  const { columns, groups } =
    tables.length > 1 ? matches(header, lines, namesOf(tables[0]).length) : entities(header, lines);
  return {
    rows: lines.length,
    columns,
    groups: groups.sort((a, b) => a.least - b.least),
    hasHeader,
    ownColumn: header[front],
  };
}
