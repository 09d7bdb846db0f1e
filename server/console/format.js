// Numbers, values and settings as text.

import { comparesValues, hasSimilarity, metricOf } from "./metrics.js";

/** @param {number} number */
export const figure = (number) => number.toLocaleString("en", { maximumFractionDigits: 3 });

/**
 * @param {number} count
 * @param {string} noun
 */
export const counted = (count, noun) =>
  `${figure(count)} ${noun}${count === 1 ? "" : noun.endsWith("ch") ? "es" : "s"}`;

/** @param {number} count */
export function bytes(count) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(count, 1)) / 10));
  return `${Number((count / 1024 ** power).toFixed(1))} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

/**
 * @param {string} text
 * @param {number} most
 */
export const clipped = (text, most) => (text.length > most ? `${text.slice(0, most).toWellFormed()}…` : text);

/** @param {unknown} value */
export const asText = (value) =>
  typeof value === "string" ? value : value == null ? "" : JSON.stringify(value);

/** @param {object} fields */
function fieldsText(fields) {
  const filled = Object.entries(fields).filter(([, value]) => value !== "");
  return filled.map(([name, value]) => `${name}: ${asText(value)}`).join(" · ");
}

/** @param {Record<string, unknown>} meta */
export const metaText = (meta) => clipped(fieldsText(meta), 300);

/**
 * A rule's value is an object of fields.
 * @param {unknown} value
 */
export const valueText = (value) =>
  value && Object.getPrototypeOf(value) === Object.prototype ? fieldsText(value) : asText(value);

/** @param {import("./api.js").Settings} settings */
export const closenessName = (settings) => (hasSimilarity(settings) ? "Similarity" : "Distance");

/** @param {{distance: number, similarity?: number}} match */
export const closeness = ({ distance, similarity }) =>
  similarity === undefined
    ? distance.toLocaleString("en", { maximumSignificantDigits: 15 })
    : figure(similarity);

/** @param {import("./api.js").Settings} settings */
export function settingsText({ metric, bits, radius, similarity, tokens, ignore }) {
  const parts = [
    comparesValues(metricOf({ metric })) ? metric : "links alone",
    bits && `${bits} bits`,
    radius !== undefined && `radius ${radius}`,
    similarity && `similarity ${similarity}`,
    tokens,
    ignore?.length && `ignoring ${ignore.join(", ")}`,
  ];
  return parts.filter(Boolean).join(" · ");
}
