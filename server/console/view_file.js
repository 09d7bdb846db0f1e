// Takes a file, shows its duplicates and gives it back without them.

import { Api } from "./api.js";
import { sideBySide } from "./differences.js";
import { awaiting, errorBox, html, note, pagedTable, row } from "./dom.js";
import { fitToMetric, queryOf, settingFields } from "./file_form.js";
import { readingFields, readingReport, uploadOf } from "./file_reading.js";
import { bytes, closeness, closenessName, counted, figure, metaText } from "./format.js";

/**
 * @typedef {import("./api.js").Item} Item
 * @typedef {Item & {line: number, distance: number, similarity?: number, kept: Item}} Dropped
 */

const MOST_LISTED = 10000;

/**
 * @param {Api} api
 * @param {File} file
 * @param {Record<string, string>} query
 */
function downloadButton(api, file, query) {
  async function download() {
    button.disabled = true;
    try {
      const href = URL.createObjectURL(await (await api.call("/v1/dedup", query, uploadOf(file))).blob());
      api.signal.addEventListener("abort", () => URL.revokeObjectURL(href));
      html("a", {
        href,
        download: file.name.replace(/\.gz$/i, "").replace(/(\.\w+)?$/, "-cleaned$1"),
      }).click();
    } catch (error) {
      button.parentElement?.after(errorBox(error));
    }
    button.disabled = false;
  }
  const button = html(
    "button",
    { class: "primary", id: "download", onclick: download },
    "Download the cleaned file",
  );
  return button;
}

/**
 * @param {Item} item
 * @param {Node} value
 */
const itemCell = ({ id, meta }, value) =>
  html("div", {}, html("span", { class: "id" }, id), value, note(metaText(meta)));

/**
 * @param {Api} api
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
  if (!total) return [html("h2", {}, "No duplicates"), note("No row is this close to an earlier one.")];

  const settings = { metric: query.metric, tokens: query.tokens, ignore: query.ignore?.split(",") };
  const list = await pagedTable(["Line", "Dropped", "Kept", closenessName(settings)], dropped, (copy) => {
    const values = sideBySide(copy.kept.value, copy.value, settings);
    return row(figure(copy.line), itemCell(copy, values[1]), itemCell(copy.kept, values[0]), closeness(copy));
  });
  return [
    html(
      "div",
      { class: "title" },
      html("h2", {}, counted(total, "duplicate")),
      downloadButton(api, file, query),
    ),
    list,
    total > dropped.length &&
      note(`The first ${figure(dropped.length)} are listed. The cleaned file is without all of them.`),
  ];
}

/**
 * Shows how the file was read and the settings for it, and its duplicates anew at each change.
 * @param {AbortSignal} signal
 * @param {File} file
 * @param {Record<string, string>} reading the parameters that the user chose to read it with
 */
async function findings(signal, file, reading) {
  /** @type {import("./file_reading.js").Inspection} */
  const inspection = await new Api(signal).json("/v1/inspect", reading, uploadOf(file));
  const asInspected = { format: inspection.format, header: inspection.settings.header, ...reading };
  const form = html(
    "form",
    { class: "card padded", onsubmit: (event) => event.preventDefault(), onchange: find },
    readingReport(inspection),
    html("div", {}, settingFields(inspection)),
  );
  const results = html("div", { id: "results" });
  let superseded = new AbortController();

  function find() {
    superseded.abort();
    superseded = new AbortController();
    fitToMetric(form);
    const api = new Api(AbortSignal.any([signal, superseded.signal]));
    const query = { ...asInspected, ...queryOf(form) };
    results.replaceChildren(form.reportValidity() ? awaiting(duplicates(api, file, query)) : "");
  }
  find();
  return [form, results];
}

/**
 * Has the file read anew whenever the user changes how.
 * @param {AbortSignal} signal
 * @param {File} file
 */
function workbench(signal, file) {
  const form = html(
    "form",
    { class: "card padded fields", onsubmit: (event) => event.preventDefault(), onchange: read },
    html("div", { class: "wide" }, html("h2", { class: "id" }, file.name), note(bytes(file.size))),
    readingFields(file),
  );
  const found = html("div");
  let superseded = new AbortController();

  function read() {
    superseded.abort();
    superseded = new AbortController();
    const either = AbortSignal.any([signal, superseded.signal]);
    found.replaceChildren(awaiting(findings(either, file, queryOf(form))));
  }
  read();
  return [form, found];
}

/** @param {Api} api */
export async function fileView(api) {
  // A key is asked for now, not after an upload.
  await api.call("/v1/collections");
  const bench = html("div");
  let replaced = new AbortController();
  /** @param {File} [file] */
  function take(file) {
    if (!file) return;
    replaced.abort();
    replaced = new AbortController();
    zone.classList.add("used");
    bench.replaceChildren(...workbench(AbortSignal.any([api.signal, replaced.signal]), file));
    picker.value = "";
  }
  /** @type {HTMLInputElement} */
  const picker = html("input", { type: "file", onchange: () => take(picker.files?.[0]) });
  const zone = html(
    "label",
    { class: "drop" },
    html("strong", {}, "Drop a file here, or choose one"),
    note("Lines, CSV, TSV or JSON, gzipped or not. The server stores none of it."),
    picker,
  );

  /** @param {DragEvent} event */
  function drag(event) {
    event.preventDefault();
    zone.classList.toggle("over", event.type === "dragover");
    if (event.type === "drop") take(event.dataTransfer?.files[0]);
  }
  for (const type of /** @type {const} */ (["dragover", "dragleave", "drop"]))
    addEventListener(type, drag, { signal: api.signal });
  return [html("h1", {}, "Clean a file"), zone, bench];
}
