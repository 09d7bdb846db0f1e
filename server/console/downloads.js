// The buttons that save a result. They stay in place while it is found anew, so no click is lost.

import { html } from "./dom.js";
import { Work } from "./work.js";

/**
 * @typedef {"marked" | "merged" | "cleaned" | "rule"} Kind
 * @typedef {object} Way a way to find duplicates, with its part of the page
 * @property {HTMLElement} element
 * @property {Kind[]} kinds
 * @property {(api: import("./api.js").Api, kind: Kind) => Promise<Response>} fetch
 */

/** @type {[Kind, string, string][]} */
const KINDS = [
  ["marked", "Marked table", "Every row, with its entity or its match in front"],
  ["merged", "Merged table", "One row for each entity, with its blanks filled from the others"],
  ["cleaned", "Cleaned file", "The file without the rows that match an earlier one"],
  ["rule", "Rule", "The rule, as JSON"],
];

/**
 * @param {Blob} blob
 * @param {string} name
 */
export function save(blob, name) {
  const href = URL.createObjectURL(blob);
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/**
 * @param {File} file
 * @param {string} suffix
 * @param {string} [extension] by default the file's own
 */
export const nameAfter = (file, suffix, extension = "$1") =>
  file.name.replace(/\.gz$/i, "").replace(/(\.\w+)?$/, `-${suffix}${extension}`);

/**
 * @param {AbortSignal} signal
 * @param {File} file
 * @param {() => Promise<Way | undefined>} currentWay
 */
export function downloads(signal, file, currentWay) {
  const buttons = KINDS.map(([kind, label, title]) => {
    const work = new Work({ signal });
    const onclick = () =>
      work.run(`Preparing the ${label.toLowerCase()}`, async ({ api }) => {
        const way = await currentWay();
        if (!way?.kinds.includes(kind)) throw new Error("There is nothing to download yet. See below.");
        const blob = await (await way.fetch(api, kind)).blob();
        save(blob, nameAfter(file, kind, kind === "rule" ? ".json" : undefined));
      });
    const button = html("button", { id: `download-${kind}`, title, hidden: true, onclick }, label);
    return { kind, button, work };
  });
  const bar = html(
    "div",
    { class: "actions", role: "group", "aria-label": "Download", hidden: true },
    html("span", { class: "note" }, "Download"),
    buttons.map(({ button }) => button),
  );
  return {
    bar,
    statuses: buttons.map(({ work }) => work.status),
    /** @param {Kind[]} kinds */
    offer(kinds) {
      bar.hidden = false;
      for (const { kind, button } of buttons) button.hidden = !kinds.includes(kind);
    },
  };
}
