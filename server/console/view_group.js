// The group of one record: as a graph, and each member beside that record.

import { pathOf } from "./api.js";
import { deleteRecordButton } from "./deleting.js";
import { sideBySide } from "./differences.js";
import { address, awaiting, html, note, pagedTable, recordLink, row } from "./dom.js";
import { clipped, counted, figure, metaText, valueText } from "./format.js";
import { drawGraph } from "./graph.js";
import { comparesValues, metricOf } from "./metrics.js";
import { stacking } from "./stacking.js";

/**
 * @typedef {import("./api.js").Context} Context
 * @typedef {import("./api.js").Item} Item
 */

const MOST_HOPS = 1000;
const MOST_LISTED = 10000;
const MOST_DRAWN = 120;

/**
 * The pairs among these records, by their places.
 * @param {Context} context
 * @param {Item[]} records
 */
async function pairsAmong({ api, collection: { name, settings } }, records) {
  /** @type {import("./graph.js").Edge[]} */
  const pairs = [];
  if (!comparesValues(metricOf(settings))) return pairs;
  const query = { like: name, format: "json" };
  const body = JSON.stringify(records.map(({ value }, id) => ({ id, value })));
  for await (const { a, b } of api.rows("/v1/join", query, { body })) pairs.push([Number(a), Number(b)]);
  return pairs;
}

/**
 * Neighbours that are no pair are linked.
 * @param {Context} context
 * @param {string[]} ids
 * @param {import("./graph.js").Edge[]} pairs
 */
async function linksAmong({ api, collection }, ids, pairs) {
  /** @type {import("./graph.js").Edge[]} */
  const links = [];
  if (!collection.links) return links;
  const known = new Set(pairs.map(String));
  const places = new Map(ids.map((id, place) => [id, place]));
  await Promise.all(
    ids.map(async (id, a) => {
      const { records } = await api.json(`${pathOf(collection.name)}/graph/neighbors`, {
        id,
        limit: MOST_LISTED,
      });
      for (const neighbour of records) {
        const b = places.get(neighbour.id);
        if (b === undefined || known.has(`${a},${b}`) || known.has(`${b},${a}`)) continue;
        known.add(`${a},${b}`);
        links.push([a, b]);
      }
    }),
  );
  return links;
}

/**
 * @param {Context} context
 * @param {string[]} ids
 * @param {number} size
 * @param {(id: string) => Promise<Item>} recordOf
 */
async function graph(context, ids, size, recordOf) {
  const pairs = await pairsAmong(context, await Promise.all(ids.map(recordOf)));
  const links = await linksAmong(context, ids, pairs);
  const vertices = ids.map((id) => ({
    label: id,
    href: address({ view: "group", collection: context.collection.name, id }),
  }));
  const caption = html(
    "figcaption",
    { class: "legend" },
    html("span", { class: "pair" }, counted(pairs.length, "pair")),
    html("span", { class: "link" }, counted(links.length, "link")),
    size > ids.length && `among the ${ids.length} nearest records; pick one to move there`,
  );
  return [html("figure", { class: "card" }, drawGraph(vertices, pairs, links), caption)];
}

/** @param {Context} context */
export async function groupView(context) {
  const {
    api,
    place,
    collection: { name, settings },
  } = context;
  const id = place.get("id") ?? "";
  /** @type {Map<string, Promise<Item>>} */
  const fetched = new Map();
  /** @param {string} member */
  function recordOf(member) {
    const record = fetched.get(member) ?? api.record(name, member);
    fetched.set(member, record);
    return record;
  }

  const centre = await recordOf(id);
  /** @type {{records: {id: string, hops: number}[], total: number}} */
  const { records: members, total } = await api.json(`${pathOf(name)}/graph/neighbors`, {
    id,
    hops: MOST_HOPS,
    limit: MOST_LISTED,
  });
  const size = `${members.at(-1)?.hops === MOST_HOPS ? "at least " : ""}${counted(total + 1, "record")}`;
  const title = html(
    "div",
    { class: "title" },
    html(
      "h2",
      {},
      html("span", { class: "id" }, id),
      total ? ` is in a group of ${size}` : " is in no group",
    ),
    note(metaText(centre.meta)),
    deleteRecordButton(name, id),
  );
  if (!total)
    return [title, html("div", { class: "card padded value" }, clipped(valueText(centre.value), 10000))];

  const drawn = [id, ...members.slice(0, MOST_DRAWN - 1).map((member) => member.id)];
  const hasValues = comparesValues(metricOf(settings));
  const headings = ["Member", "Hops", ...(hasValues ? ["This record", "The member"] : [])];
  const list = await pagedTable(headings, members, async (member) => {
    const { value, meta } = await recordOf(member.id);
    const label = html("div", {}, recordLink(name, member.id), note(metaText(meta)));
    return row(label, figure(member.hops), ...(hasValues ? sideBySide(centre.value, value, settings) : []));
  });
  return [
    title,
    awaiting(graph(context, drawn, total + 1, recordOf)),
    stacking(list),
    total > members.length && note(`The nearest ${figure(members.length)} are listed.`),
  ];
}
