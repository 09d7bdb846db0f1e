// The list of collections.

import { collectionForm } from "./collection_form.js";
import { deleteCollectionButton } from "./deleting.js";
import { address, html, note, pagedTable, row } from "./dom.js";
import { figure, settingsText } from "./format.js";
import { mayWrite } from "./key.js";
import { takeNotice } from "./notice.js";
import { stacking } from "./stacking.js";

/** @param {import("./api.js").Collection} collection */
function collectionRow(collection) {
  const { name, settings, records, groups, links } = collection;
  const place = { view: records ? "groups" : "records", collection: name };
  const link = html("a", { class: "id", href: address(place) }, name);
  const actions = mayWrite() ? [deleteCollectionButton(collection)] : [];
  return row(link, settingsText(settings), figure(records), figure(groups), figure(links), ...actions);
}

/** @param {import("./api.js").Api} api */
export async function collectionsView(api) {
  const { collections } = await api.json("/v1/collections");
  const headings = ["Name", "Settings", "Records", "Groups", "Links", ...(mayWrite() ? ["Action"] : [])];
  const next = mayWrite() ? "Create one here." : "Creating one takes the API key, and yours is the read key.";
  return [
    html("h1", {}, "Collections"),
    takeNotice(),
    !collections.length && note(`There are none yet. ${next}`),
    mayWrite() && collectionForm(api, !collections.length),
    collections.length > 0 && stacking(await pagedTable(headings, collections, collectionRow)),
  ];
}
