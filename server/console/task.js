// Long work, with a bar of its progress and a button that cancels it.

import { errorBox, html } from "./dom.js";

/**
 * @typedef {object} Task
 * @property {AbortSignal} signal is raised by the button
 * @property {(words: string, share?: number) => void} report without a share, the bar only moves to and fro
 */

/**
 * Has the box show the work's progress, and then its result, its error, or what is said after cancelling.
 * @param {HTMLElement} box
 * @param {(task: Task) => Promise<Node[]>} work
 * @param {() => Node[]} cancelled
 */
export async function runTask(box, work, cancelled) {
  const control = new AbortController();
  const stop = () => control.abort();
  const status = html("span", { role: "status" });
  const bar = html("progress", { "aria-label": "Progress" });
  const cancel = html("button", { type: "button", onclick: stop }, "Cancel");
  const panel = html("div", { class: "task" }, status, bar, cancel);
  box.replaceChildren(panel);
  cancel.focus();

  /** @type {Task["report"]} */
  function report(words, share) {
    status.textContent = words;
    if (share === undefined) bar.removeAttribute("value");
    else bar.value = share;
  }
  const outcome = await work({ signal: control.signal, report }).catch((error) =>
    control.signal.aborted ? cancelled() : [errorBox(error)],
  );
  const hadFocus = document.activeElement === cancel;
  const result = html("div", { class: "outcome", tabindex: -1 }, outcome);
  panel.replaceWith(result);
  if (hadFocus) result.focus({ preventScroll: true });
}
