// Finds a file's duplicates by a metric and a threshold.

import { sideBySide } from "./differences.js";
import { html, note, pagedTable, row } from "./dom.js";
import { comparisonOf, fitToMetric, remember, restore, settingFields } from "./file_form.js";
import { uploadOf } from "./file_reading.js";
import { closeness, closenessName, counted, figure, metaText } from "./format.js";
import { Work } from "./work.js";

/**
 * @typedef {import("./api.js").Item} Item
 * @typedef {Item & {line: number, distance: number, similarity?: number, kept: Item}} Dropped
 */

const MOST_LISTED = 10000;

/**
 * @param {Item} item
 * @param {Node} value
 */
const itemCell = ({ id, meta }, value) =>
  html("div", {}, html("span", { class: "id" }, id), value, note(metaText(meta)));

/**
 * @param {import("./api.js").Api} api
 * @param {File} file
 * @param {Record<string, string>} query
 */
async function duplicates(api, file, query) {
  /** @type {Dropped[]} */
  const dropped = [];
  let total = 0;
  const asked = { ...query, output: "dropped", include: "value,meta" };
  for await (const answer of api.rows("/v1/dedup", asked, uploadOf(file))) {
    if (++total <= MOST_LISTED) dropped.push(answer);
  }
  if (!total) {
    const advice = "No row is this close to an earlier one. Try a wider threshold, or another metric.";
    return [html("h2", {}, "No duplicates"), note(advice)];
  }

  const settings = { metric: query.metric, tokens: query.tokens, ignore: query.ignore?.split(",") };
  const list = await pagedTable(["Line", "Dropped", "Kept", closenessName(settings)], dropped, (copy) => {
    const values = sideBySide(copy.kept.value, copy.value, settings);
    return row(figure(copy.line), itemCell(copy, values[1]), itemCell(copy.kept, values[0]), closeness(copy));
  });
  const rest = `The first ${figure(dropped.length)} are listed. The cleaned file is without all of them.`;
  return [
    html("div", { class: "title" }, html("h2", {}, counted(total, "duplicate"))),
    list,
    total > dropped.length ? note(rest) : "",
  ];
}

/**
 * @param {AbortSignal} signal
 * @param {import("./match_api.js").Table} table
 * @param {Record<string, string>} reading
 * @param {Map<string, string[]>} chosen the settings that the user has changed, which outlast a new reading
 * @returns {import("./downloads.js").Way}
 */
export function byMetric(signal, { file, inspection }, reading, chosen) {
  const work = new Work({ signal });
  const results = html("div", { id: "results" });
  /** @param {Event} event */
  function onchange(event) {
    remember(form, /** @type {HTMLInputElement} */ (event.target).name, chosen);
    find();
  }
  const form = html(
    "form",
    { id: "settings", class: "card padded", onsubmit: (event) => event.preventDefault(), onchange },
    settingFields(inspection),
  );
  const asInspected = { format: inspection.format, header: inspection.settings.header, ...reading };
  const query = () => ({ ...asInspected, ...comparisonOf(form) });

  function find() {
    fitToMetric(form);
    results.replaceChildren();
    work.run("Finding duplicates", async ({ api }) => {
      const found = form.reportValidity() ? await duplicates(api, file, query()) : [];
      api.signal.throwIfAborted();
      results.replaceChildren(...found);
    });
  }
  restore(form, chosen);
  find();
  return {
    element: html("div", {}, form, work.status, results),
    kinds: ["cleaned"],
    fetch: (api) => api.call("/v1/dedup", query(), uploadOf(file)),
  };
}
