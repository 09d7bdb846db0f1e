// The form that loads a file, or pictures, into a collection. Its controls are named after their parameters.

import { tickBoxes } from "./collection_settings.js";
import { awaiting, field, html, note, select } from "./dom.js";
import { inspect, readingFields } from "./file_reading.js";
import { counted } from "./format.js";
import { AFTER_CANCELLING, loadPictures, loadReport, loadRows } from "./loading.js";
import { metricOf } from "./metrics.js";
import { goWithNotice } from "./notice.js";
import { isPicture, takesPictures } from "./picture_files.js";
import { Work } from "./work.js";

const ON_MATCH = { store: "is stored too", skip: "is skipped" };
const ON_ERROR = { reject: "stops the load", skip: "is skipped" };
const ENCODINGS = { hex: "hex", decimal: "decimal", binary: "binary", base64: "base64" };

/**
 * @param {HTMLFormElement} form
 * @returns {Record<string, string>}
 */
function queryIn(form) {
  const data = new FormData(form);
  return Object.fromEntries(Array.from(data.keys(), (name) => [name, data.getAll(name).join(",")]));
}

/**
 * What the server found in the file, and the choice among its columns.
 * @param {import("./api.js").Settings} settings
 * @param {import("./file_reading.js").Inspection} inspection
 * @param {Record<string, string>} chosen what the user has chosen so far
 */
function columnFields(settings, { format, rows, columns, settings: suggested }, chosen) {
  const names = format === "lines" ? [] : columns.map(({ name }) => name).filter(Boolean);
  const { id_field = "", value_field = "value", encoding } = { ...suggested, ...chosen };
  const ids = { "": "id, or else a new number", ...Object.fromEntries(names.map((name) => [name, name])) };
  const compared = names.includes(value_field) ? [value_field] : value_field.split(",");
  const hasColumns = names.length > 0;
  return [
    note(`The file has ${counted(rows, "row")}.`),
    html(
      "div",
      { class: "fields" },
      hasColumns && field("Name rows by", select("id_field", ids, id_field)),
      hasColumns &&
        settings.metric !== "rule" &&
        tickBoxes("Compare the columns", "value_field", names, compared),
      metricOf(settings).values === "hash" && field("Encoding", select("encoding", ENCODINGS, encoding)),
      field("A bad row", select("on_error", ON_ERROR, chosen.on_error)),
    ),
  ];
}

/**
 * The controls for a file of rows. The file is inspected anew when the user changes how it is read.
 * @param {import("./api.js").Context} context
 * @param {HTMLFormElement} form
 * @param {File} file
 */
function rowsFields({ api, collection }, form, file) {
  const reading = html("div", { class: "fields", onchange: () => read() }, readingFields(file, ""));
  const columns = html("div");
  /** @type {Record<string, string>} What the server found in the place of the blank controls. */
  let found = {};
  /** @type {Promise<unknown>} */
  let inspected = Promise.resolve();
  /** @type {Record<string, string>} */
  let chosen = {};
  columns.onchange = () => (chosen = queryIn(form));

  function read() {
    /** @type {NodeListOf<HTMLInputElement>} */
    const controls = reading.querySelectorAll("[name]");
    const given = Object.fromEntries(Array.from(controls, ({ name, value }) => [name, value]));
    const fields = inspect(api, file, given).then((inspection) => {
      found = { format: inspection.format, header: inspection.settings.header };
      return columnFields(collection.settings, inspection, chosen);
    });
    const box = awaiting(fields);
    columns.replaceChildren(box);
    // This settles a turn after the controls are shown.
    inspected = Promise.allSettled([fields]).then(() => new Promise((resolve) => setTimeout(resolve)));
  }
  async function query() {
    await inspected;
    return { ...found, ...Object.fromEntries(Object.entries(queryIn(form)).filter(([, value]) => value)) };
  }
  read();
  return { fields: [reading, columns], query };
}

/** @param {import("./api.js").Context} context */
export function loadForm(context) {
  const { name, settings, records } = context.collection;
  const multiple = takesPictures(settings);
  const picker = html("input", { type: "file", required: true, multiple, onchange: choose });
  const details = html("div");
  // It has no signal, so a load goes on in another tab of the console.
  const work = new Work({ takesFocus: true });
  const button = html("button", { class: "primary" }, "Load");
  /** @type {(task: import("./work.js").Task) => Promise<import("./loading.js").Loaded>} */
  let load;

  function choose() {
    const files = Array.from(picker.files ?? []);
    details.replaceChildren();
    work.status.replaceChildren();
    if (multiple && (files.length > 1 || files.some(isPicture))) {
      load = (task) => loadPictures(name, files, queryIn(form), task);
    } else if (files.length) {
      const { fields, query } = rowsFields(context, form, files[0]);
      details.append(...fields);
      load = async (task) => loadRows(name, files[0], await query(), task);
    }
  }
  /** @param {(Node | string)[]} news */
  function finish(...news) {
    if (!context.api.signal.aborted) goWithNotice({ view: "records", collection: name }, ...news);
  }
  /** @param {SubmitEvent} event */
  async function submit(event) {
    event.preventDefault();
    button.disabled = picker.disabled = true;
    await work.run("Loading", async (task) => {
      try {
        finish(...loadReport(await load(task)));
      } finally {
        if (task.api.signal.aborted) finish(AFTER_CANCELLING);
      }
    });
    button.disabled = picker.disabled = false;
  }
  // Choosing the same file again, after it was edited, counts as no change.
  picker.addEventListener("cancel", choose);
  const first = html(
    "div",
    { class: "fields" },
    field(multiple ? "Pictures, or a file of hashes" : "File", picker),
    field("What matches a record", select("on_match", ON_MATCH)),
  );
  const form = html("form", { onsubmit: submit }, first, details, button, work.status);
  return html(
    "details",
    { class: "card padded panel", open: !records },
    html("summary", {}, "Load a file"),
    form,
  );
}
