// Takes a file, shows its duplicates and gives it back without them.

import { Api } from "./api.js";
import { sideBySide } from "./differences.js";
import { awaiting, errorBox, html, note, pagedTable, row } from "./dom.js";
import { fitToMetric, queryOf, readingFields, settingFields } from "./file_form.js";
import { formatOf, isGzip, itemOf, preview } from "./file_preview.js";
import { bytes, closeness, closenessName, counted, figure, metaText } from "./format.js";

/** @typedef {{line: number, id: string, duplicate_of: string, distance: number, similarity?: number}} Dropped */

const MOST_LISTED = 10000;

/**
 * @param {File} file
 * @returns {Parameters<Api["call"]>[2]}
 */
const uploadOf = (file) => ({
  body: file,
  headers: {
    "Content-Type": "application/octet-stream",
    ...(isGzip(file) && { "Content-Encoding": "gzip" }),
  },
});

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
 * Finds the rows that each answer speaks of, if the preview has them and their id leaves no doubt.
 * @param {Dropped[]} dropped
 * @param {import("./file_preview.js").FileRow[]} rows
 * @param {Record<string, string>} query
 */
function withRows(dropped, rows, query) {
  const droppedLines = new Set(dropped.map(({ line }) => line));
  const lastLine = dropped.at(-1)?.line ?? 0;
  const items = new Map(
    rows.filter(({ line }) => line <= lastLine).map((fileRow) => [fileRow.line, itemOf(fileRow, query)]),
  );
  const keptLines = Map.groupBy(items.keys(), (line) => !droppedLines.has(line) && items.get(line)?.id);
  return dropped.map((answer) => {
    const copy = items.get(answer.line);
    const [first, second = Infinity] = keptLines.get(answer.duplicate_of) ?? [];
    const known = copy?.id === answer.id && first < answer.line && second > answer.line;
    return { answer, sides: known ? [items.get(first), copy] : [] };
  });
}

/**
 * @param {Api} api
 * @param {File} file
 * @param {import("./file_preview.js").FileRow[]} rows
 * @param {Record<string, string>} query
 */
async function duplicates(api, file, rows, query) {
  /** @type {Dropped[]} */
  const dropped = [];
  let total = 0;
  for await (const answer of api.rows("/v1/dedup", { ...query, output: "dropped" }, uploadOf(file))) {
    if (++total <= MOST_LISTED) dropped.push(answer);
  }
  if (!total) return [html("h2", {}, "No duplicates"), note("No row is this close to an earlier one.")];

  const settings = { metric: query.metric, tokens: query.tokens, ignore: query.ignore?.split(",") };
  const headings = ["Line", "Dropped", "Kept", closenessName(settings)];
  const list = await pagedTable(
    headings,
    withRows(dropped, rows, query),
    ({ answer, sides: [kept, copy] }) => {
      const values = kept && copy ? sideBySide(kept.value, copy.value, settings) : [];
      /**
       * @param {string} id
       * @param {Node} [value]
       * @param {import("./api.js").Item} [item]
       */
      const cell = (id, value, item) =>
        html("div", {}, html("span", { class: "id" }, id), value, item && note(metaText(item.meta)));
      return row(
        figure(answer.line),
        cell(answer.id, values[1], copy),
        cell(answer.duplicate_of, values[0], kept),
        closeness(answer),
      );
    },
  );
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
 * Shows the settings for a file, and its duplicates anew at each change.
 * @param {AbortSignal} signal
 * @param {File} file
 */
async function workbench(signal, file) {
  const reading = html(
    "div",
    { class: "fields" },
    html("div", { class: "wide" }, html("h2", { class: "id" }, file.name), note(bytes(file.size))),
    readingFields(formatOf(file), ""),
  );
  const settings = html("div");
  const form = html(
    "form",
    { class: "card padded", onsubmit: (event) => event.preventDefault() },
    reading,
    settings,
  );
  const results = html("div", { id: "results" });
  /** @type {import("./file_preview.js").FileRow[]} */
  let rows = [];
  let superseded = new AbortController();

  function find() {
    superseded.abort();
    superseded = new AbortController();
    fitToMetric(form);
    const api = new Api(AbortSignal.any([signal, superseded.signal]));
    results.replaceChildren(
      form.reportValidity() ? awaiting(duplicates(api, file, rows, queryOf(form))) : "",
    );
  }
  async function read() {
    const { format, charset } = queryOf(form);
    const start = await preview(file, format, charset);
    rows = start.rows;
    settings.replaceChildren(html("div", {}, settingFields(start, format)));
    find();
  }
  reading.addEventListener("change", read);
  settings.addEventListener("change", find);
  await read();
  return [form, results];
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
    bench.replaceChildren(awaiting(workbench(AbortSignal.any([api.signal, replaced.signal]), file)));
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
