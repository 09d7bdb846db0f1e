// Stores a file's rows, or pictures, in a collection, and tells what came of it.

import { pathOf } from "./api.js";
import { errorBox, html } from "./dom.js";
import { uploadOf } from "./file_reading.js";
import { bytes, counted, figure } from "./format.js";
import { brokenList, isBroken, pathIn, pictureUpload } from "./picture_files.js";
import { write } from "./writes.js";

/**
 * @typedef {import("./api.js").Query} Query
 * @typedef {import("./work.js").Task} Task
 * @typedef {Record<(typeof COUNTS)[number], number>} Counts
 * @typedef {Counts & {errors: object[], broken?: import("./picture_files.js").Broken[]}} Loaded
 */

const COUNTS = /** @type {const} */ ([
  "stored",
  "replaced",
  "unchanged",
  "skipped",
  "empty",
  "matched",
  "failed",
]);

export const AFTER_CANCELLING = "Cancelled. What was stored until then stays in the collection.";

/**
 * @param {string} collection
 * @param {File} file
 * @param {Query} query
 * @param {Task} task
 * @returns {Promise<Loaded>}
 */
export function loadRows(collection, file, query, { api: { signal }, report }) {
  /** @param {number} share */
  function onProgress(share) {
    if (share < 1) report(`Sent ${bytes(share * file.size)} of ${bytes(file.size)}`, share);
    else report("The server is storing the rows…");
  }
  onProgress(0);
  const parts = { body: file, headers: uploadOf(file)?.headers, signal, onProgress };
  return write("POST", `${pathOf(collection)}/records`, { ...parts, query: { ...query, results: "none" } });
}

/**
 * Each is named after its file. One that is broken does not stop the others.
 * @param {string} collection
 * @param {File[]} files
 * @param {Query} query
 * @param {Task} task
 * @returns {Promise<Loaded>}
 */
export async function loadPictures(collection, files, query, { api: { signal }, report }) {
  const sums = /** @type {Counts} */ (Object.fromEntries(COUNTS.map((count) => [count, 0])));
  const broken = [];
  for (const [done, file] of files.entries()) {
    report(`Stored ${figure(done)} of ${counted(files.length, "picture")}`, done / files.length);
    const parts = { ...pictureUpload(file), signal, query: { ...query, id: pathIn(file), results: "none" } };
    try {
      const loaded = await write("POST", `${pathOf(collection)}/records`, parts);
      for (const count of COUNTS) sums[count] += loaded[count];
    } catch (error) {
      if (!isBroken(error)) throw error;
      broken.push({ file, reason: error.message });
    }
  }
  return { ...sums, errors: [], broken };
}

/** @param {Loaded} loaded */
export function loadReport({ stored, replaced, unchanged, skipped, empty, matched, failed, errors, broken }) {
  const others = Object.entries({
    "Matched another": matched,
    "Replaced one with the same id": replaced,
    "There already": unchanged,
    "Skipped as a match": skipped,
    "Without a value": empty,
  });
  const details = others.filter(([, count]) => count).map(([words, count]) => ` ${words}: ${figure(count)}.`);
  const skippedRows = (/** @type {any} */ bad) =>
    errorBox({ draft: `Line ${bad.line}: ${bad.draft ?? bad.message}` });
  return [
    html("p", {}, `Stored ${counted(stored, "record")}.`, details),
    ...(failed ? [html("p", {}, `Left out ${counted(failed, "bad row")}.`)] : []),
    ...errors.slice(0, 5).map(skippedRows),
    ...brokenList(broken ?? []),
  ];
}
