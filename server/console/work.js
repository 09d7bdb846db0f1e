// Long work: it shows its progress, can be cancelled, and gives way to newer work.

import { Api } from "./api.js";
import { errorBox, html } from "./dom.js";

/**
 * @typedef {object} Task what the work is given
 * @property {Api} api whose calls end with the work
 * @property {(words: string, share?: number) => void} report without a share, the bar only moves to and fro
 */

export class Work {
  /** Tells of the work while it runs, and of its outcome or its failure afterwards. */
  status = html("div", { class: "status" });
  #running = new AbortController();

  /**
   * @param {object} options
   * @param {AbortSignal} [options.signal] ends all of it
   * @param {boolean} [options.takesFocus] for work that leaves the user nothing else to do
   * @param {string} [options.afterCancelling]
   */
  constructor({ signal = new AbortController().signal, takesFocus = false, afterCancelling = "Cancelled." }) {
    this.signal = signal;
    this.takesFocus = takesFocus;
    this.afterCancelling = afterCancelling;
  }

  /**
   * @param {string} doing
   * @param {(task: Task) => Promise<Node[] | void>} work may give an outcome to show
   */
  async run(doing, work) {
    this.#running.abort();
    const running = (this.#running = new AbortController());
    const signal = AbortSignal.any([this.signal, running.signal]);
    const stop = () => {
      running.abort();
      const again = html("button", { type: "button", onclick: () => this.run(doing, work) }, "Start again");
      this.status.replaceChildren(html("p", { class: "stopped", role: "status" }, this.afterCancelling, again));
      again.focus();
    };
    const words = html("span", { role: "status" }, `${doing}…`);
    const bar = html("progress", { "aria-label": "Progress" });
    const cancel = html("button", { type: "button", onclick: stop }, "Cancel");
    this.status.replaceChildren(html("p", { class: "busy" }, words, bar, cancel));
    if (this.takesFocus) cancel.focus();

    /** @type {Task["report"]} */
    function report(text, share) {
      words.textContent = text;
      if (share === undefined) bar.removeAttribute("value");
      else bar.value = share;
    }
    try {
      const outcome = await work({ api: new Api(signal), report });
      if (!signal.aborted) this.#end(outcome ?? []);
    } catch (error) {
      if (signal.aborted) return;
      this.#end([errorBox(error)]);
      // What set the work off may be far down the page.
      this.status.scrollIntoView({ block: "nearest" });
    }
  }

  /** @param {Node[]} nodes */
  #end(nodes) {
    const hadFocus = this.status.contains(document.activeElement);
    const outcome = html("div", { class: "outcome", tabindex: -1 }, nodes);
    this.status.replaceChildren(nodes.length ? outcome : "");
    if (hadFocus) outcome.focus({ preventScroll: true });
  }
}
