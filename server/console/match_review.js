// Asks about one doubtful pair after another.

import { unguarded } from "./csv.js";
import { awaiting, errorBox, field, html, note } from "./dom.js";
import { save } from "./downloads.js";
import { counted, figure } from "./format.js";
import { answersIn, keyOf, labelsOf } from "./match_labels.js";
import { rowsTable } from "./match_rows.js";

/**
 * @typedef {import("./match_api.js").Pair} Pair
 * @typedef {import("./match_labels.js").Answer} Answer
 */

/**
 * @param {object} review
 * @param {AbortSignal} review.signal
 * @param {Answer[]} review.answers which it adds to and takes from
 * @param {string} review.fileName for the saved answers
 * @param {() => void} review.changed
 * @param {(answers: Answer[]) => Promise<unknown>} review.check fails if they are not about these rows
 * @param {(pair: Pair) => Promise<HTMLElement>} review.explain
 */
export function reviewPanel({ signal, answers, fileName, changed, check, explain }) {
  /** @type {Pair[]} */
  let queue = [];
  /** @type {Pair | undefined} It stays while the result is found anew, so that a key answers what was seen. */
  let asked;
  const question = html("div", { id: "question", class: "stack", "aria-live": "polite" });
  const tally = html("span", { id: "tally", class: "note" });
  const complaint = html("div");

  /** @param {Pair} [pair] */
  function ask(pair) {
    const done = new Set(answers.map(keyOf));
    asked = pair ?? queue.find((each) => !done.has(keyOf(each)));
    const given = answers.filter(({ same }) => same).length;
    tally.textContent = `${counted(given, "answer")}, ${figure(answers.length - given)} skipped`;
    saver.disabled = !given;
    if (!asked)
      return question.replaceChildren(note("No pair is left to ask about. Download the result above."));
    const verdict = asked.score < 0.5 ? "keeps them apart" : "joins them";
    question.replaceChildren(
      html("h3", {}, `Are ${unguarded(asked.a)} and ${unguarded(asked.b)} the same?`),
      note(`The rule ${verdict}, with a score of ${figure(asked.score)}.`),
      rowsTable(asked.columns, asked.rows),
      awaiting(explain(asked).then((chart) => [chart])),
    );
  }

  /** @param {Answer["same"]} same */
  function answer(same) {
    if (!asked) return;
    answers.push({ a: asked.a, b: asked.b, same, pair: asked });
    if (same) changed();
    ask();
  }

  function undo() {
    const last = answers.pop();
    if (last?.same) changed();
    if (last) ask(last.pair);
  }

  async function load() {
    const file = picker.files?.[0];
    try {
      const loaded = file ? await answersIn(file) : [];
      await check(loaded);
      for (const each of loaded) answers.push(each);
      complaint.replaceChildren();
      changed();
      ask();
    } catch (error) {
      complaint.replaceChildren(errorBox(error));
    }
    picker.value = "";
  }

  function forget() {
    if (!confirm("Forget all answers?")) return;
    answers.length = 0;
    changed();
    ask();
  }

  const actions = { Yes: () => answer("yes"), No: () => answer("no"), Skip: () => answer(""), Undo: undo };
  const buttons = Object.entries(actions).map(([label, onclick]) =>
    html(
      "button",
      { onclick, "aria-keyshortcuts": label[0] },
      label,
      html("kbd", { "aria-hidden": "true" }, label[0]),
    ),
  );
  const picker = html("input", { type: "file", name: "labels", onchange: load });
  const saver = html(
    "button",
    { id: "save-labels", onclick: () => save(new Blob([labelsOf(answers)]), fileName) },
    "Save answers",
  );
  const element = html(
    "div",
    { class: "card padded stack" },
    html("div", { class: "actions" }, buttons, tally),
    question,
    complaint,
    html(
      "div",
      { class: "fields" },
      saver,
      html("button", { onclick: forget }, "Forget answers"),
      field("Load answers", picker),
    ),
    note("The marked and the merged table obey each answer. The cleaned file follows the rule alone."),
  );

  /** @param {KeyboardEvent} event */
  function press(event) {
    const isTyping = document.activeElement?.matches(
      "input:not([type=range], [type=file]), select, textarea",
    );
    if (isTyping || event.ctrlKey || event.metaKey || event.altKey || event.repeat || !element.offsetParent)
      return;
    buttons.find((button) => button.getAttribute("aria-keyshortcuts") === event.key.toUpperCase())?.click();
  }
  addEventListener("keydown", press, { signal });
  return {
    element,
    /** @param {Pair[]} pairs the most doubtful first */
    show(pairs) {
      queue = pairs;
      const key = element.offsetParent && asked && keyOf(asked);
      ask(key ? (pairs.find((pair) => keyOf(pair) === key) ?? asked) : undefined);
    },
  };
}
