// The answers of a review, as the command's `labels`.

import { csvOf, parseCsv, textOf } from "./csv.js";

/** @typedef {{a: string, b: string, same: "yes" | "no" | "", pair?: import("./match_api.js").Pair}} Answer */

/** @param {{a: string, b: string}} pair */
export const keyOf = ({ a, b }) => JSON.stringify([a, b]);

/**
 * Of two answers for a pair, the later one counts. Without any, the text is empty.
 * @param {Answer[]} answers
 */
export function labelsOf(answers) {
  const given = new Map(answers.filter(({ same }) => same).map((answer) => [keyOf(answer), answer]));
  const rows = Array.from(given.values(), ({ a, b, same }) => [a, b, same]);
  return rows.length ? csvOf([["a", "b", "same"], ...rows]) : "";
}

/**
 * @param {File} file
 * @returns {Promise<Answer[]>}
 */
export async function answersIn(file) {
  const [header = [], ...rows] = await parseCsv(await textOf(file));
  const places = ["a", "b", "same"].map((name) => header.findIndex((cell) => cell.toLowerCase() === name));
  if (places.includes(-1)) {
    throw new Error(`${file.name} lacks the columns a, b and same. Choose a file that Save answers gave.`);
  }
  return rows.flatMap((cells, i) => {
    const [a, b, word] = places.map((place) => cells[place] ?? "");
    if (/^\s*(|skip|same)\s*$/i.test(word)) return [];
    if (/^\s*(yes|y|true|1)\s*$/i.test(word)) return /** @type {Answer} */ ({ a, b, same: "yes" });
    if (/^\s*(no|n|false|0)\s*$/i.test(word)) return /** @type {Answer} */ ({ a, b, same: "no" });
    throw new Error(
      `Row ${i + 2} of ${file.name} has "${word}" under same. Write yes or no, and load it again.`,
    );
  });
}
