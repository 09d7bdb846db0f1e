// The form of a search: by a value, a row with a field for each of a rule's, a picture, or a record's id.

import { field, html, select } from "./dom.js";
import { choicesOf, comparesValues, hasSimilarity, labelOf, metricOf, settingOf, stepOf } from "./metrics.js";
import { takesPictures } from "./picture_files.js";

export const CONVENTIONS = ["date_order", "decimal"];

// It keeps a rule's fields apart from the other controls, whatever they are named.
const FIELD_MARK = "field.";

/**
 * The fields that a rule names, in its order and with repeats.
 * @param {any} rule
 * @returns {string[]}
 */
function fieldsOf(rule) {
  if (!rule) return [];
  const parts = [rule.score, rule.among, rule.all, rule.any, rule.of].flat();
  return [rule.field ?? [], rule.or_swapped ?? [], parts.flatMap(fieldsOf)].flat();
}

/**
 * The row that was typed, without its blank fields.
 * @param {URLSearchParams} asked
 */
export function rowIn(asked) {
  const filled = Array.from(asked).filter(([key, value]) => key.startsWith(FIELD_MARK) && value.trim());
  return Object.fromEntries(filled.map(([key, value]) => [key.slice(FIELD_MARK.length), value]));
}

/**
 * @param {import("./api.js").Settings} settings
 * @param {URLSearchParams} place what was asked last
 * @param {(asked: Record<string, string>, picture?: File) => void} search
 */
export function searchForm(settings, place, search) {
  /**
   * @param {string} name
   * @param {import("./dom.js").Attributes} attributes
   */
  const input = (name, attributes) => html("input", { name, value: place.get(name) ?? "", ...attributes });
  const metric = metricOf(settings);
  const hasValues = comparesValues(metric);
  const ruleFields = [...new Set(fieldsOf(Reflect.get(settings, "rule")))];
  const ways = {
    ...(takesPictures(settings) && { picture: "picture" }),
    ...(hasValues && (ruleFields.length ? { row: "row" } : { value: "value" })),
    id: "id",
  };
  const by = select("by", ways, place.get("by") ?? (place.has("query") ? "value" : null));
  const picker = html("input", { type: "file", required: true, onchange: () => form.requestSubmit() });
  const query = input("query", { required: true, autofocus: true, spellcheck: "false" });
  const row = ruleFields.map((name) => html("label", { class: "wide" }, name, input(FIELD_MARK + name, {})));
  function subject() {
    if (by.value === "picture") return [field("Picture", picker)];
    return by.value === "row"
      ? row
      : [html("label", { class: "wide" }, by.value === "id" ? "Id" : "Query", query)];
  }
  const box = html("div", { class: "subject" }, subject());
  by.onchange = () => box.replaceChildren(...subject());

  const least = { type: "number", min: 0 };
  const step = stepOf(settingOf(metric, "radius"));
  const conventions = metric.settings.filter((setting) => CONVENTIONS.includes(setting.name));
  const radius = input("radius", { ...least, step, placeholder: settings.radius });
  const similarity = input("similarity", { ...least, max: 1, step: "any", placeholder: settings.similarity });

  /** @param {SubmitEvent} event */
  function submit(event) {
    event.preventDefault();
    const asked = /** @type {Record<string, string>} */ (Object.fromEntries(new FormData(form)));
    search(asked, by.value === "picture" ? picker.files?.[0] : undefined);
  }
  /** @type {HTMLFormElement} */
  const form = html(
    "form",
    { class: "card padded fields search", onsubmit: submit },
    field("By", by),
    box,
    settings.radius !== undefined && field("Radius", radius),
    hasSimilarity(settings) && field("Similarity", similarity),
    conventions.map((each) => field(labelOf(each), select(each.name, choicesOf(each), place.get(each.name)))),
    hasValues && field("Nearest", input("k", { ...least, min: 1, placeholder: "all" })),
    html("button", { class: "primary" }, "Search"),
  );
  return form;
}
