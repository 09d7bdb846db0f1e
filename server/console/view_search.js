// Searches a collection. The query is part of the address, so it can be bookmarked, unless it is a picture.

import { pathOf } from "./api.js";
import { sideBySide } from "./differences.js";
import { address, awaiting, html, note, pagedTable, recordLink, row } from "./dom.js";
import { closeness, closenessName, counted, figure, metaText } from "./format.js";
import { pictureUpload, thumbnail } from "./picture_files.js";
import { CONVENTIONS, rowIn, searchForm } from "./search_form.js";
import { stacking } from "./stacking.js";

/** @typedef {import("./api.js").Context} Context */

const MOST_MATCHES = 1000;

/**
 * What is looked for: as the server takes it, and as it is shown beside each match.
 * @param {Context} context
 * @param {URLSearchParams} asked
 * @param {File} [picture]
 * @returns {Promise<{id?: string, value?: string, shown: unknown}>}
 */
async function subjectOf({ api, collection: { name, settings } }, asked, picture) {
  const query = asked.get("query") ?? "";
  if (picture) {
    const { hash, value } = await api.json("/v1/hash", { metric: settings.metric }, pictureUpload(picture));
    return { value, shown: hash };
  }
  if (asked.get("by") === "id") return { id: query, shown: (await api.record(name, query)).value };
  if (settings.metric !== "rule") return { value: query, shown: query };
  const fields = query ? JSON.parse(query) : rowIn(asked);
  if (!Object.keys(fields).length) throw new Error("Fill in at least one field, and search again.");
  return { value: JSON.stringify(fields), shown: fields };
}

/**
 * @param {Context} context
 * @param {URLSearchParams} asked
 * @param {File} [picture]
 */
async function results(context, asked, picture) {
  const { api, collection } = context;
  const { name, settings } = collection;
  const { id, value, shown } = await subjectOf(context, asked, picture);
  const { matches, total, explain } = await api.json(`${pathOf(name)}/search`, {
    id,
    value,
    ...Object.fromEntries(["radius", "similarity", "k", ...CONVENTIONS].map((key) => [key, asked.get(key)])),
    limit: MOST_MATCHES,
    include: "value,meta",
    explain: "true",
  });
  const listed = total > matches.length ? `; the nearest ${figure(matches.length)} are listed` : "";
  const effort = `${explain.algorithm}: ${counted(explain.probes, "probe")}, ${counted(explain.candidates, "candidate")}`;
  const title = html("h2", {}, counted(total, "match"), id ? [" of ", recordLink(name, id)] : [], listed);
  const advice =
    settings.metric === "rule"
      ? "Fill in more fields, or check those given."
      : "A number in Nearest lists the closest, however far.";
  return [
    html("div", { class: "title" }, title, note(effort)),
    picture && html("div", { class: "asked" }, thumbnail(api, picture)),
    total > 0
      ? stacking(
          await pagedTable(["Id", closenessName(settings), "Query", "Value"], matches, (match) => {
            const label = html("div", {}, recordLink(name, match.id), note(metaText(match.meta)));
            return row(label, closeness(match), ...sideBySide(shown, match.value, settings));
          }),
        )
      : note(`No record is close enough. ${advice}`),
  ];
}

/**
 * The server calls the query a value.
 * @param {{draft?: string}} error
 * @returns {never}
 */
function inThePagesTerms(error) {
  throw Object.assign(error, { draft: error.draft?.replace(/⟦(value|id)⟧/g, "⟦query⟧") });
}

/** @param {Context} context */
export async function searchView(context) {
  const { place, collection } = context;
  const answer = html("div", { "aria-live": "polite" });
  /**
   * @param {URLSearchParams} asked
   * @param {File} [picture]
   */
  const show = (asked, picture) =>
    answer.replaceChildren(awaiting(results(context, asked, picture).catch(inThePagesTerms)));
  // The view is not drawn anew, so the focus and a chosen picture stay.
  const form = searchForm(collection.settings, place, (asked, picture) => {
    const next = address({ view: "search", collection: collection.name, ...asked });
    if (next !== location.hash) history.pushState(null, "", next);
    show(new URLSearchParams(asked), picture);
  });
  if (place.get("query") || Object.keys(rowIn(place)).length) show(place);
  return [form, answer];
}
