// A collection's first records.

import { pathOf } from "./api.js";
import { html, note, pagedTable, recordLink, row } from "./dom.js";
import { clipped, figure, metaText, valueText } from "./format.js";

const MOST_RECORDS = 1000;

/** @param {import("./api.js").Context} context */
export async function recordsView({ api, collection: { name, records: total } }) {
  const records = await api.first(`${pathOf(name)}/records`, MOST_RECORDS);
  if (!records.length) return [note("This collection is empty.")];
  return [
    total > MOST_RECORDS &&
      note(`These are the oldest ${figure(MOST_RECORDS)}. Search finds any other by its id or value.`),
    await pagedTable(["Id", "Value", "Other fields"], records, ({ id, value, meta }) =>
      row(
        recordLink(name, id),
        html("div", { class: "value" }, clipped(valueText(value).replace(/\s+/g, " ").trim(), 200)),
        note(metaText(meta)),
      ),
    ),
  ];
}
