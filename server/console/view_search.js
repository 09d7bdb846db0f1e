// Searches a collection. The query is part of the address, so it can be bookmarked.

import { parseJson, pathOf } from "./api.js";
import { sideBySide } from "./differences.js";
import { address, awaiting, field, html, note, pagedTable, recordLink, row, select } from "./dom.js";
import { closeness, closenessName, counted, figure, metaText } from "./format.js";
import { choicesOf, comparesValues, hasSimilarity, labelOf, metricOf, settingOf, stepOf } from "./metrics.js";

const MOST_MATCHES = 1000;
const CONVENTIONS = ["date_order", "decimal"];

/**
 * @param {import("./api.js").Context} context
 * @param {string} query
 */
async function results({ api, place, collection: { name, settings } }, query) {
  const byId = place.get("by") === "id";
  const { matches, total, explain } = await api.json(`${pathOf(name)}/search`, {
    [byId ? "id" : "value"]: query,
    radius: place.get("radius"),
    similarity: place.get("similarity"),
    k: place.get("k"),
    ...Object.fromEntries(CONVENTIONS.map((setting) => [setting, place.get(setting)])),
    limit: MOST_MATCHES,
    include: "value,meta",
    explain: "true",
  });
  const asked = settings.metric === "rule" && !byId ? parseJson(query) : query;
  const value = byId ? (await api.record(name, query)).value : asked;
  const shown = total > matches.length ? `; the nearest ${figure(matches.length)} are listed` : "";
  const effort = `${explain.algorithm}: ${counted(explain.probes, "probe")}, ${counted(explain.candidates, "candidate")}`;
  const title = html("h2", {}, counted(total, "match"), byId && [" of ", recordLink(name, query)], shown);
  return [
    html("div", { class: "title" }, title, note(effort)),
    total > 0 &&
      (await pagedTable(["Id", closenessName(settings), "Query", "Value"], matches, (match) => {
        const label = html("div", {}, recordLink(name, match.id), note(metaText(match.meta)));
        return row(label, closeness(match), ...sideBySide(value, match.value, settings));
      })),
  ];
}

/** @param {import("./api.js").Context} context */
export async function searchView(context) {
  const {
    place,
    collection: { name, settings },
  } = context;
  const answer = html("div");
  const search = () => answer.replaceChildren(awaiting(results(context, place.get("query") ?? "")));
  /**
   * @param {string} key
   * @param {import("./dom.js").Attributes} attributes
   */
  const input = (key, attributes) => html("input", { name: key, value: place.get(key) ?? "", ...attributes });
  const metric = metricOf(settings);
  const hasValues = comparesValues(metric);
  const least = { type: "number", min: 0 };
  const step = stepOf(settingOf(metric, "radius"));
  const conventions = metric.settings.filter((setting) => CONVENTIONS.includes(setting.name));
  const radius = input("radius", { ...least, step, placeholder: settings.radius });
  const similarity = input("similarity", { ...least, max: 1, step: "any", placeholder: settings.similarity });

  /** @param {SubmitEvent} event */
  function submit(event) {
    event.preventDefault();
    const given = /** @type {Record<string, string>} */ (Object.fromEntries(new FormData(form)));
    const next = address({ view: "search", collection: name, ...given });
    if (next === location.hash) search();
    else location.hash = next;
  }
  const form = html(
    "form",
    { class: "card padded fields", onsubmit: submit },
    field("By", select("by", hasValues ? { value: "value", id: "id" } : { id: "id" }, place.get("by"))),
    html(
      "label",
      { class: "wide" },
      settings.metric === "rule" ? "Query (an id, or fields as a JSON object)" : "Query",
      input("query", { required: true, autofocus: true, spellcheck: "false" }),
    ),
    settings.radius !== undefined && field("Radius", radius),
    hasSimilarity(settings) && field("Similarity", similarity),
    conventions.map((each) => field(labelOf(each), select(each.name, choicesOf(each), place.get(each.name)))),
    hasValues && field("Nearest", input("k", { ...least, min: 1, placeholder: "all" })),
    html("button", { class: "primary" }, "Search"),
  );
  if (place.get("query")) search();
  return [form, answer];
}
