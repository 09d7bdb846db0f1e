// A collection's groups, the largest first.

import { pathOf } from "./api.js";
import { address, html, note, pagedTable, recordLink, row } from "./dom.js";
import { figure } from "./format.js";
import { stacking } from "./stacking.js";

const MOST_GROUPS = 10000;
const NAMED_MEMBERS = 5;

/** @param {import("./api.js").Context} context */
export async function groupsView({ api, collection: { name, groups: total } }) {
  /** @type {{group: string, size: number, ids: string[]}[]} */
  const groups = await api.first(`${pathOf(name)}/groups`, MOST_GROUPS);
  const toRecords = html("a", { href: address({ view: "records", collection: name }) }, "See the records");
  if (!groups.length) return [note("There are no groups: no two records match or are linked. ", toRecords)];
  groups.sort((a, b) => b.size - a.size);
  return [
    total > MOST_GROUPS && note(`These are the oldest ${figure(MOST_GROUPS)}. Search leads to any other.`),
    stacking(
      await pagedTable(["Group", "Records", "Other members"], groups, ({ group, size, ids }) => {
        const others = ids.slice(1, 1 + NAMED_MEMBERS).map((id) => recordLink(name, id));
        const unnamed = size - 1 - others.length;
        return row(
          recordLink(name, group),
          figure(size),
          html("div", { class: "chips" }, others, unnamed > 0 && `and ${figure(unnamed)} more`),
        );
      }),
    ),
  ];
}
