// Shows pictures in groups of copies. The server hashes and compares them, and stores nothing.

import { html, note } from "./dom.js";
import { bytes, counted, figure } from "./format.js";
import { brokenList, isBroken, pathIn, pictureUpload, thumbnail } from "./picture_files.js";
import { bestFirst } from "./picture_ranking.js";
import { Work } from "./work.js";

/**
 * @typedef {import("./picture_ranking.js").Picture} Picture
 * @typedef {import("./work.js").Task} Task
 * @typedef {import("./api.js").Api} Api
 */

const AT_ONCE = 4;
const GROUPS_A_PAGE = 30;

/**
 * @param {File[]} files
 * @param {Task} task
 */
async function hashAll(files, { api, report }) {
  /** @type {Picture[]} */
  const pictures = [];
  /** @type {import("./picture_files.js").Broken[]} */
  const broken = [];
  const waiting = files.values();
  async function work() {
    for (const file of waiting) {
      const done = pictures.length + broken.length;
      report(`Read ${figure(done)} of ${counted(files.length, "picture")}`, done / files.length);
      try {
        pictures.push({ file, ...(await api.json("/v1/hash", {}, pictureUpload(file))) });
      } catch (error) {
        if (!isBroken(error)) throw error;
        broken.push({ file, reason: error.message });
      }
    }
  }
  await Promise.all(Array.from({ length: AT_ONCE }, work));
  return { pictures, broken };
}

/**
 * Each group starts with the picture to keep. Ids are places, since two files may have the same name.
 * @param {Api} api
 * @param {Picture[]} pictures
 */
async function groupsOf(api, pictures) {
  const ranked = bestFirst(pictures);
  const body = ranked.map(({ value }, id) => `${JSON.stringify({ id, value })}\n`).join("");
  /** @type {Picture[][]} */
  const groups = ranked.map((picture) => [picture]);
  const query = { metric: "pdq", format: "ndjson", output: "dropped" };
  for await (const { id, duplicate_of, distance } of api.rows("/v1/dedup", query, { body }))
    groups[duplicate_of].push({ ...ranked[id], distance });
  return groups.filter((group) => group.length > 1);
}

/**
 * @param {Api} api
 * @param {Picture[]} group
 */
function groupCard(api, group) {
  const figures = group.map(({ file, width, height, distance }, place) =>
    html(
      "figure",
      { class: place ? "copy" : "kept" },
      thumbnail(api, file),
      html(
        "figcaption",
        {},
        html("span", { class: "verdict" }, place ? `Copy, at distance ${distance}` : "Keep"),
        html("span", { class: "id" }, pathIn(file)),
        note(`${width} × ${height}, ${bytes(file.size)}`),
      ),
    ),
  );
  const label = `${pathIn(group[0].file)} and its copies`;
  return html(
    "div",
    { class: "card padded pictures", role: "group", "aria-label": label, tabindex: -1 },
    figures,
  );
}

/**
 * @param {Api} api
 * @param {Picture[][]} groups
 */
function groupList(api, groups) {
  const list = html("div", { class: "picture-groups" });
  const more = html("button", { class: "more", onclick: () => grow()[0].focus() });
  function grow() {
    const shown = list.childElementCount;
    const cards = groups.slice(shown, shown + GROUPS_A_PAGE).map((group) => groupCard(api, group));
    list.append(...cards);
    more.hidden = list.childElementCount === groups.length;
    more.textContent = `Show more (${figure(groups.length - list.childElementCount)} left)`;
    return cards;
  }
  grow();
  return [list, more];
}

/**
 * @param {File[]} files
 * @param {Task} task
 */
async function findings(files, task) {
  const { api } = task;
  const { pictures, broken } = await hashAll(files, task);
  task.report("Comparing the pictures…");
  const groups = pictures.length ? await groupsOf(api, pictures) : [];
  const copies = groups.flat().length - groups.length;
  const found = copies
    ? `${counted(copies, "duplicate")} in ${counted(groups.length, "group")}`
    : "No duplicates";
  const advice = copies
    ? "The one to keep has the most pixels, an added border aside. Your files are left as they are."
    : "Drop two or more pictures at once to compare them: JPEG, PNG, WebP, GIF, TIFF, HEIC or AVIF.";
  const title = html("h2", {}, `${found} among ${counted(pictures.length, "picture")}`);
  return [
    html("div", { class: "title" }, title, note(advice)),
    ...brokenList(broken),
    ...groupList(api, groups),
  ];
}

/**
 * Fills the container, which must be on the page, with the progress, and then with the groups.
 * @param {File[]} files
 * @param {HTMLElement} container
 * @param {AbortSignal} signal
 */
export function showPictures(files, container, signal) {
  const work = new Work({ signal, takesFocus: true });
  container.replaceChildren(work.status);
  work.run("Reading the pictures", (task) => findings(files, task));
}
