// A collection's first records, and the form that loads more.

import { pathOf } from "./api.js";
import { deleteRecordButton } from "./deleting.js";
import { html, note, pagedTable, recordLink, row } from "./dom.js";
import { clipped, figure, metaText, valueText } from "./format.js";
import { mayWrite } from "./key.js";
import { loadForm } from "./load_form.js";
import { takeNotice } from "./notice.js";
import { stacking } from "./stacking.js";

const MOST_RECORDS = 1000;

/**
 * @param {string} collection
 * @param {import("./api.js").Item} record
 */
const recordRow = (collection, { id, value, meta }) =>
  row(
    recordLink(collection, id),
    html("div", { class: "value" }, clipped(valueText(value).replace(/\s+/g, " ").trim(), 200)),
    note(metaText(meta)),
    ...(mayWrite() ? [deleteRecordButton(collection, id)] : []),
  );

/** @param {import("./api.js").Context} context */
export async function recordsView(context) {
  const { name, records: total } = context.collection;
  const records = await context.api.first(`${pathOf(name)}/records`, MOST_RECORDS);
  const headings = ["Id", "Value", "Other fields", ...(mayWrite() ? ["Action"] : [])];
  const next = mayWrite() ? "Load a file to fill it." : "Loading a file takes the API key.";
  return [
    takeNotice(),
    !records.length && note(`This collection is empty. ${next}`),
    mayWrite() && loadForm(context),
    total > MOST_RECORDS &&
      note(`These are the oldest ${figure(MOST_RECORDS)}. Search finds any other by its id or value.`),
    records.length > 0 && stacking(await pagedTable(headings, records, (record) => recordRow(name, record))),
  ];
}
