// Takes a table, two tables or pictures, and shows what in them is the same.

import { errorBox, field, html, note, select } from "./dom.js";
import { downloads } from "./downloads.js";
import { byMetric } from "./file_duplicates.js";
import { byEntities, noDecisions } from "./file_entities.js";
import { queryOf } from "./file_form.js";
import { holdsHashes, inspect, readingFields, readingReport, suitsAMetric } from "./file_reading.js";
import { bytes } from "./format.js";
import { isPicture } from "./picture_files.js";
import { showPictures } from "./pictures.js";
import { Work } from "./work.js";

const WAYS = { entities: "a rule learnt from the rows", metric: "a metric and a threshold" };
const TWO_FILES_OF_HASHES =
  "Both files hold hashes, from which no rule can be learnt. Drop one at a time, or load both into a " +
  "new collection under Collections to see what they share.";

/**
 * Shows how the files were read and what was found in them, anew whenever the user changes how.
 * @param {AbortSignal} signal
 * @param {File[]} files one or two
 * @param {() => void} swap
 */
function workbench(signal, files, swap) {
  const work = new Work({ signal });
  const decisions = noDecisions();
  /** @type {Map<string, string[]>} */
  const settings = new Map();
  const found = html("div");
  const sources = files.map((file, i) => {
    const summary = html("summary", {}, "How to read it");
    const sample = html("div");
    const form = html(
      "form",
      { class: "fields", onsubmit: (event) => event.preventDefault(), onchange: read },
      readingFields(file, i ? "other_" : ""),
    );
    const element = html(
      "div",
      {},
      html("div", { class: "heading" }, html("h2", { class: "id" }, file.name), note(bytes(file.size))),
      html("details", { id: i ? "other-reading" : "reading" }, summary, form, sample),
    );
    return { file, summary, sample, form, element };
  });
  const way = select("way", WAYS);
  let isWayChosen = files.length > 1;
  way.addEventListener("change", () => {
    isWayChosen = true;
    read();
  });
  /** @type {Promise<import("./downloads.js").Way | undefined>} */
  let current;
  const saving = downloads(signal, files[0], () => current);

  /** @param {import("./api.js").Api} api */
  async function start(api) {
    const reading = Object.assign({}, ...sources.map(({ form }) => queryOf(form)));
    const tables = [];
    for (const [i, { file, summary, sample }] of sources.entries()) {
      const inspected = async (/** @type {Record<string, string>} */ more) => {
        const inspection = await inspect(api, file, { ...reading, ...more }, i > 0).catch((error) => {
          throw files.length > 1 ? Object.assign(error, { file }) : error;
        });
        const report = readingReport(inspection);
        summary.textContent = report.summary;
        sample.replaceChildren(report.sample);
        return inspection;
      };
      /** @type {import("./match_api.js").Table} */
      const table = {
        file,
        inspection: await inspected({}),
        async inspectAs(more) {
          table.inspection = await inspected(more);
        },
      };
      if (!table.inspection.rows) throw new Error(`${file.name} has no rows. Choose another file.`);
      tables.push(table);
    }
    if (files.length > 1 && tables.every(({ inspection }) => holdsHashes(inspection))) {
      throw new Error(TWO_FILES_OF_HASHES);
    }
    if (files.length > 1) reading.other_format ??= tables[1].inspection.format;
    if (!isWayChosen) way.value = suitsAMetric(tables[0].inspection) ? "metric" : "entities";
    const chosen =
      way.value === "metric"
        ? byMetric(api.signal, tables[0], reading, settings)
        : byEntities(api.signal, tables, reading, decisions);
    saving.offer(chosen.kinds);
    found.replaceChildren(chosen.element);
    return chosen;
  }

  function read() {
    found.replaceChildren();
    work.run("Reading", async ({ api }) => {
      const started = start(api);
      current = started.catch(() => undefined);
      await started;
    });
  }
  read();
  const choices = html(
    "div",
    { class: "fields spread" },
    files.length < 2
      ? field("Compare by", way)
      : html("button", { id: "swap", onclick: swap }, "Swap the tables"),
    saving.bar,
  );
  const card = html("div", { class: "card padded stack" }, ...sources.map(({ element }) => element), choices);
  return [card, ...saving.statuses, work.status, found];
}

/** @param {import("./api.js").Api} api */
export async function fileView(api) {
  // A key is asked for now, not after an upload.
  await api.call("/v1/collections");
  const bench = html("div");
  let replaced = new AbortController();
  /** @param {FileList | File[] | null} [list] */
  function take(list) {
    const files = Array.from(list ?? []);
    picker.value = "";
    if (!files.length) return;
    replaced.abort();
    replaced = new AbortController();
    zone.classList.add("used");
    const swap = () => take(files.toReversed());
    const container = html("div");
    bench.replaceChildren(container);
    const signal = AbortSignal.any([api.signal, replaced.signal]);
    if (files.some(isPicture)) showPictures(files, container, signal);
    else if (files.length > 2)
      container.append(errorBox(new Error("Choose one table or two, or any number of pictures.")));
    else container.append(...workbench(signal, files, swap));
  }
  /** @type {HTMLInputElement} */
  const picker = html("input", { type: "file", multiple: true, onchange: () => take(picker.files) });
  const zone = html(
    "label",
    { class: "drop" },
    html("strong", {}, "Drop a table, two tables or pictures here, or choose them"),
    note("CSV, TSV, JSON or lines, gzipped or not. The server stores none of it."),
    picker,
  );

  /** @param {DragEvent} event */
  function drag(event) {
    event.preventDefault();
    zone.classList.toggle("over", event.type === "dragover");
    if (event.type === "drop") take(event.dataTransfer?.files);
  }
  for (const type of /** @type {const} */ (["dragover", "dragleave", "drop"]))
    addEventListener(type, drag, { signal: api.signal });
  return [html("h1", {}, "Clean a file"), zone, bench];
}
