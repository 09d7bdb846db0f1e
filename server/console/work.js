// Long work: it says that it runs, can be cancelled, and gives way to newer work.

import { Api } from "./api.js";
import { errorBox, html } from "./dom.js";

export class Work {
  /** Tells of the work while it runs, and of its failure afterwards. */
  status = html("div", { class: "status" });
  #running = new AbortController();

  /** @param {AbortSignal} signal ends all of it */
  constructor(signal) {
    this.signal = signal;
  }

  /**
   * @template T
   * @param {string} doing
   * @param {(api: Api) => Promise<T>} task
   * @returns {Promise<T | undefined>} nothing if it failed, was cancelled or gave way
   */
  async run(doing, task) {
    this.#running.abort();
    const running = (this.#running = new AbortController());
    const signal = AbortSignal.any([this.signal, running.signal]);
    const again = html("button", { type: "button", onclick: () => this.run(doing, task) }, "Start again");
    const cancel = () => {
      running.abort();
      this.#say("stopped", "Cancelled.", again);
      again.focus();
    };
    this.#say("busy", `${doing}…`, html("button", { type: "button", onclick: cancel }, "Cancel"));
    try {
      const result = await task(new Api(signal));
      signal.throwIfAborted();
      this.status.replaceChildren();
      return result;
    } catch (error) {
      if (!signal.aborted) this.status.replaceChildren(errorBox(error));
      return undefined;
    }
  }

  /**
   * @param {string} state
   * @param {string} words
   * @param {HTMLElement} button
   */
  #say(state, words, button) {
    this.status.replaceChildren(html("p", { class: state, role: "status" }, words, button));
  }
}
