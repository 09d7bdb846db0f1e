// What the server says of its metrics. The console knows none by name.

/**
 * @typedef {{name: string, type: string, help: string, required: boolean, choices: string[]}} Setting
 * @typedef {{name: string, summary: string, values: string, settings: Setting[]}} Metric
 */

/** @type {Metric[]} main.js fills it before any view is shown. */
export const metrics = [];

/** @param {{metric: string}} settings */
export const metricOf = ({ metric }) => /** @type {Metric} */ (metrics.find(({ name }) => name === metric));

/** @param {Metric} metric */
export const comparesValues = ({ values }) => values !== "anything";

/**
 * @param {Metric} metric
 * @param {string} setting
 */
export const settingOf = ({ settings }, setting) => settings.find(({ name }) => name === setting);
