// The list of collections.

import { address, html, note, pagedTable, row } from "./dom.js";
import { figure, settingsText } from "./format.js";

/** @param {import("./api.js").Collection} collection */
function collectionRow({ name, settings, records, groups, links }) {
  const link = html("a", { class: "id", href: address({ view: "groups", collection: name }) }, name);
  return row(link, settingsText(settings), figure(records), figure(groups), figure(links));
}

function howToStart() {
  const url = `--url ${location.origin}`;
  const commands = `nearjoin create photos --radius 4 ${url}\nnearjoin add photos hashes.txt ${url}`;
  return html(
    "div",
    { class: "card padded scroll" },
    note("There are none yet. This makes one:"),
    html("pre", {}, commands),
  );
}

/** @param {import("./api.js").Api} api */
export async function collectionsView(api) {
  const { collections } = await api.json("/v1/collections");
  const headings = ["Name", "Settings", "Records", "Groups", "Links"];
  return [
    html("h1", {}, "Collections"),
    collections.length ? await pagedTable(headings, collections, collectionRow) : howToStart(),
  ];
}
