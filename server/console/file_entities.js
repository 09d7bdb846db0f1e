// Finds the entities of a table, or the matches of two, by a rule that is learnt from the rows.

import { Api } from "./api.js";
import { offerCollection } from "./collection_form.js";
import { field, html, note, select } from "./dom.js";
import { nameAfter } from "./downloads.js";
import { counted, figure } from "./format.js";
import { Matcher } from "./match_api.js";
import { groupList } from "./match_groups.js";
import { labelsOf } from "./match_labels.js";
import { resultOf } from "./match_result.js";
import { reviewPanel } from "./match_review.js";
import { rulePanel } from "./match_rule.js";
import { histogram, movedTo } from "./match_threshold.js";
import { waterfall } from "./match_waterfall.js";
import { Work } from "./work.js";

/**
 * @typedef {object} Decisions what the user has decided, which outlasts a new reading of the file
 * @property {import("./match_labels.js").Answer[]} answers
 * @property {number} threshold
 * @property {Record<string, string>} naming the parameters that name the rows and pair the columns
 * @property {string} [rule] if it was edited
 */

/** @returns {Decisions} */
export const noDecisions = () => ({ answers: [], threshold: 0.5, naming: {} });

/**
 * Buttons that each show one of the panels.
 * @param {Record<string, HTMLElement>} panels by label
 */
function switcher(panels) {
  const choose = (/** @type {string} */ chosen) => {
    for (const [label, panel] of Object.entries(panels)) panel.hidden = label !== chosen;
    for (const button of buttons) button.ariaPressed = `${button.textContent === chosen}`;
  };
  const buttons = Object.keys(panels).map((label) =>
    html(
      "button",
      { "aria-controls": (panels[label].id = label.toLowerCase()), onclick: () => choose(label) },
      label,
    ),
  );
  choose(Object.keys(panels)[0]);
  return [html("div", { class: "switcher" }, buttons), ...Object.values(panels)];
}

/**
 * @param {import("./match_result.js").Result} result
 * @param {boolean} isAcross
 */
function headline({ rows, groups }, isAcross) {
  if (isAcross) return `${figure(groups.length)} of ${counted(rows, "row")} found in the other table`;
  const entities = groups.reduce((left, group) => left - group.rows.length + 1, rows);
  return `${counted(rows, "row")}, ${figure(entities)} ${entities === 1 ? "entity" : "entities"}`;
}

/**
 * @param {AbortSignal} signal
 * @param {import("./match_api.js").Table[]} tables
 * @param {Record<string, string>} reading
 * @param {Decisions} decisions
 * @returns {import("./downloads.js").Way}
 */
export function byEntities(signal, tables, reading, decisions) {
  const isAcross = tables.length > 1;
  const { file } = tables[0];
  const work = new Work({ signal });
  const aside = new Api(signal);
  const matcher = new Matcher(tables, { ...reading, ...decisions.naming });
  /** @type {Map<string, string>} */
  const learntByLabels = new Map();
  let shown = { rule: "", labels: "" };

  /**
   * The rule and the labels as they are now decided.
   * @param {Api} api
   */
  async function decided(api) {
    const { threshold, answers, rule: edited } = decisions;
    const labels = labelsOf(answers);
    let rule = edited ?? learntByLabels.get(labels);
    if (rule === undefined) learntByLabels.set(labels, (rule = await matcher.rule(api, { labels })));
    if (threshold !== 0.5) rule = await matcher.rule(api, { rule: movedTo(rule, threshold) });
    return { rule, labels };
  }

  const chart = async (/** @type {Promise<import("./match_api.js").Evidence[]>} */ evidence) =>
    waterfall(await evidence, JSON.parse(shown.rule));
  const heading = html("h2", { id: "headline", "aria-live": "polite" });
  const groups = html("div", {}, note("There is no result yet."));
  const offer = html("div");
  const scores = histogram((threshold) => decide({ threshold }));
  const editor = rulePanel((rule) => decide({ rule: rule?.trim() || undefined, threshold: 0.5 }));
  const review = reviewPanel({
    signal,
    answers: decisions.answers,
    fileName: nameAfter(file, "labels", ".csv"),
    changed: () => decide({}),
    check: (answers) => matcher.rule(aside, { labels: labelsOf(answers) }),
    explain: ({ columns, rows }) => chart(matcher.evidence(aside, shown.rule, columns, rows)),
  });
  /** @param {{target: {name: string, value: string}}} event */
  function rename({ target: { name, value } }) {
    matcher.reading[name] = decisions.naming[name] = value;
    learntByLabels.clear();
    decide({});
  }
  const pairing = html("input", {
    name: "map",
    value: decisions.naming.map,
    placeholder: "such as reader:name",
    title: "Each column of the first table with the other's, such as reader:name,mail:email",
    onchange: rename,
  });
  const idFields = tables.map(({ inspection }, i) => {
    const name = i ? "other_id_field" : "id_field";
    const columns = Object.fromEntries(inspection.columns.map((column) => [column.name, column.name]));
    const control = select(name, { ...columns, "": "id, or else their line" }, decisions.naming[name] ?? "");
    control.addEventListener("change", () => rename({ target: control }));
    return { control, label: field(i ? "Name the other's rows by" : "Name rows by", control) };
  });

  /** @param {import("./work.js").Task} task */
  async function find({ api }) {
    const { threshold } = decisions;
    const texts = await decided(api);
    const result = await resultOf(await api.call(...matcher.request({}, texts)), tables);
    // Matching sees all rows, and may judge otherwise whether the first is a header.
    const { format, header } = tables[0].inspection;
    if (/^[ct]sv$/.test(format) && result.hasHeader !== Boolean(header)) {
      await tables[0].inspectAs(result.hasHeader ? { value_field: result.ownColumn } : { header: "none" });
    }
    api.signal.throwIfAborted();
    shown = texts;
    const rule = JSON.parse(texts.rule);
    /** @type {import("./match_groups.js").Explain} */
    const explain = (group, place) =>
      chart(
        isAcross
          ? matcher.evidenceAcross(aside, texts, group.place)
          : matcher.evidence(aside, texts.rule, result.columns, [group.rows[0], group.rows[place]]),
      );
    heading.textContent = headline(result, isAcross);
    groups.replaceChildren(...groupList(result, isAcross ? "Match with" : "Entity", explain));
    editor.show(texts.rule);
    const joined = result.groups.flatMap((group) => group.scores.slice(1));
    scores.element.hidden = !rule.score;
    scores.show(joined, threshold);

    const doubtful = await matcher.doubtful(api, texts);
    api.signal.throwIfAborted();
    review.show(doubtful);
    scores.show([...joined, ...doubtful.map(({ score }) => score).filter((score) => score < 0.5)], threshold);
    if (!isAcross)
      offer.replaceChildren(offerCollection({ rule, file, reading: matcher.firstReading }) ?? "");
  }

  /**
   * The server starts an error with the part of the form that it is about.
   * @param {{message: string, draft?: string, file?: File}} error
   */
  function blameFile(error) {
    const place = ["file: ", "other: "].findIndex((part) => error.message.startsWith(part));
    if (place < 0) throw error;
    const [message, draft] = [error.message, error.draft].map((text) => text?.replace(/^\w+: /, ""));
    throw Object.assign(error, { message, draft, file: tables[place].file });
  }

  /** @param {Partial<Decisions>} change */
  function decide(change) {
    Object.assign(decisions, change);
    // Answers go by the names of rows, so those must stay.
    for (const { control } of idFields)
      control.disabled = decisions.answers.some(({ pair, same }) => pair && same);
    work.run("Finding the rows that are the same", (task) => find(task).catch(blameFile));
  }
  decide({});

  const panels = { Groups: groups, Review: review.element, Rule: html("div", {}, editor.element, offer) };
  const naming = idFields.map(({ label }) => label);
  return {
    element: html(
      "div",
      { id: "entities" },
      html("div", { class: "fields spread" }, heading, naming, isAcross && field("Column pairs", pairing)),
      work.status,
      scores.element,
      switcher(panels),
    ),
    kinds: isAcross ? ["marked", "rule"] : ["marked", "merged", "cleaned", "rule"],
    async fetch(api, kind) {
      return api.call(...matcher.request({ output: kind === "cleaned" ? "kept" : kind }, await decided(api)));
    },
  };
}
