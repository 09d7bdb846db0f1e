// Creates a collection: from settings, or from a rule that was just learnt, with the table's rows.

import { pathOf } from "./api.js";
import { settingsControls, settingsIn } from "./collection_settings.js";
import { address, errorBox, field, html, note } from "./dom.js";
import { inspect } from "./file_reading.js";
import { mayWrite } from "./key.js";
import { AFTER_CANCELLING, loadReport, loadRows } from "./loading.js";
import { goWithNotice } from "./notice.js";
import { Work } from "./work.js";
import { write } from "./writes.js";

/** @typedef {import("./api.js").Api} Api */

function nameInput() {
  const input = html("input", { name: "collection", required: true, maxlength: 64, autocomplete: "off" });
  input.oninput = () =>
    input.setCustomValidity(/^[\w-]*$/.test(input.value) ? "" : "Use only A-Z, a-z, 0-9, _ and -.");
  return input;
}

/**
 * A name that is taken is refused here, since the server would accept it if the settings were the same.
 * @param {Api} api
 * @param {string} name
 * @param {object} settings
 */
async function create(api, name, settings) {
  /** @type {{collections: import("./api.js").Collection[]}} */
  const { collections } = await api.json("/v1/collections");
  if (collections.some((collection) => collection.name === name)) {
    const message = `There is a collection ${name} already. Choose another`;
    throw Object.assign(new Error(`${message} name.`), { draft: `${message} ⟦collection⟧.` });
  }
  await write("PUT", pathOf(name), { body: JSON.stringify(settings) });
}

/**
 * @param {Api} api
 * @param {boolean} open whether it starts unfolded
 */
export function collectionForm(api, open) {
  const name = nameInput();
  const { choice, box } = settingsControls();
  const complaint = html("div");
  const button = html("button", { class: "primary" }, "Create");
  /** @param {SubmitEvent} event */
  async function submit(event) {
    event.preventDefault();
    button.disabled = true;
    try {
      await create(api, name.value, settingsIn(new FormData(form)));
      goWithNotice({ view: "records", collection: name.value }, `Created ${name.value}.`);
    } catch (error) {
      complaint.replaceChildren(errorBox(error));
      button.disabled = false;
      button.focus();
    }
  }
  const first = html("div", { class: "fields" }, field("Name", name), choice);
  const form = html("form", { onsubmit: submit }, first, box, complaint, button);
  return html("details", { class: "card padded panel", open }, html("summary", {}, "New collection"), form);
}

/**
 * A form that creates a collection under the rule and loads the file into it; null with the read key.
 * @param {{rule: object | string, file: File, reading: Record<string, string>}} learnt
 */
export function offerCollection({ rule, file, reading }) {
  if (!mayWrite()) return null;
  const name = nameInput();
  name.value = file.name
    .split(".")[0]
    .replace(/[^\w-]+/g, "-")
    .slice(0, 64);
  const button = html("button", {}, "Create and load");
  const work = new Work({ takesFocus: true, afterCancelling: AFTER_CANCELLING });
  // After a load that failed or was cancelled, the next try goes on with the same collection.
  let unfinished = "";

  /** @param {import("./work.js").Task} task */
  async function createAndLoad(task) {
    const collection = name.value;
    const { settings: suggested } = await inspect(task.api, file, reading);
    if (unfinished !== collection) {
      await create(task.api, collection, { rule: typeof rule === "string" ? JSON.parse(rule) : rule });
      unfinished = collection;
    }
    const query = { ...reading, header: suggested.header, id_field: reading.id_field || suggested.id_field };
    const loaded = await loadRows(collection, file, query, task);
    unfinished = "";
    return [
      ...loadReport(loaded),
      html("a", { href: address({ view: "groups", collection }) }, `Open ${collection}`),
    ];
  }
  /** @param {SubmitEvent} event */
  async function submit(event) {
    event.preventDefault();
    button.disabled = true;
    await work.run("Creating the collection", createAndLoad);
    button.disabled = false;
  }
  return html(
    "form",
    { class: "card padded panel offer", onsubmit: submit },
    html("h2", {}, "Keep it as a collection"),
    note("The server stores the rows under this rule, so that you can search them and add more."),
    html("div", { class: "fields" }, field("Collection name", name), button),
    work.status,
  );
}
