// What the server says of its metrics. The console knows none by name.

/**
 * @typedef {{name: string, type: string, help: string, required: boolean, choices: string[]}} Setting
 * @typedef {{name: string, summary: string, values: string, settings: Setting[], one_of: string[]}} Metric
 */

/** @type {Metric[]} main.js fills it before any view is shown. */
export const metrics = [];

/** @type {Metric} The server does not list it, since a rule takes the place of a metric. */
const RULE = { name: "rule", summary: "", values: "object", settings: [], one_of: [] };

/** @param {{metric: string}} settings */
export const metricOf = ({ metric }) => metrics.find(({ name }) => name === metric) ?? RULE;

/** @param {{metric: string, similarity?: number}} settings */
export const hasSimilarity = (settings) => Boolean(settings.similarity) || metricOf(settings) === RULE;

/**
 * The step of a field for the setting, if that is a number.
 * @param {Setting} [setting]
 */
export const stepOf = (setting) => ({ integer: "1", number: "any" })[setting?.type ?? ""];

/**
 * The labels of a setting's choices, behind one for leaving it out.
 * @param {Setting} setting
 */
export const choicesOf = ({ choices }) => ({
  "": "as found",
  ...Object.fromEntries(choices.map((choice) => [choice, choice])),
});

/** @param {Setting} setting */
export const labelOf = ({ name }) => name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");

/** @param {Metric} metric */
export const comparesValues = ({ values }) => values !== "anything";

/**
 * @param {Metric} metric
 * @param {string} setting
 */
export const settingOf = ({ settings }, setting) => settings.find(({ name }) => name === setting);
