// Draws a graph of up to a few hundred vertices.

import { svg } from "./dom.js";
import { clipped } from "./format.js";

/**
 * @typedef {[number, number]} Edge
 * @typedef {{x: number, y: number}} Point
 */

const WIDEST = 1000;
const MARGIN = { x: 110, y: 34 };
const LONGEST_EDGE = 150;
const MOST_LABELLED = 24;

/**
 * The hops between all vertices; those without a path count as three apart.
 * @param {number} count
 * @param {Edge[]} edges
 */
function hopsBetween(count, edges) {
  const hops = Array.from({ length: count }, () => new Float64Array(count).fill(Infinity));
  for (const [a, b] of edges) hops[a][b] = hops[b][a] = 1;
  for (const [via, onward] of hops.entries()) {
    for (const from of hops) {
      for (let to = 0; to < count; ++to) from[to] = Math.min(from[to], from[via] + onward[to]);
    }
  }
  return hops.map((from) => from.map((far) => (far === Infinity ? 3 : far)));
}

/**
 * Places the vertices about as far apart as their hops, by stress descent: each two in turn move towards their
 * distance, by steps that shrink.
 * @param {Float64Array[]} hops
 * @returns {Point[]}
 */
function layOut(hops) {
  const rounds = 60;
  const [firstStep, lastStep] = [Math.max(...hops[0]) ** 2, 0.5 / hops.length];
  const points = hops.map((_, i) => ({
    x: Math.sqrt(i) * Math.cos(2.4 * i),
    y: Math.sqrt(i) * Math.sin(2.4 * i),
  }));
  for (let round = 0; round <= rounds; ++round) {
    const step = firstStep * (lastStep / firstStep) ** (round / rounds);
    for (const [i, p] of points.entries()) {
      for (let j = 0; j < i; ++j) {
        const q = points[j];
        const [dx, dy] = [p.x - q.x, p.y - q.y];
        const pull = (Math.min(step / hops[i][j] ** 2, 1) * (1 - hops[i][j] / (Math.hypot(dx, dy) || 1))) / 2;
        p.x -= pull * dx;
        p.y -= pull * dy;
        q.x += pull * dx;
        q.y += pull * dy;
      }
    }
  }
  return points;
}

/**
 * Turns the points so that they spread most from left to right.
 * @param {Point[]} points
 */
function levelled(points) {
  const mean = (/** @type {(point: Point) => number} */ of) =>
    points.reduce((sum, p) => sum + of(p), 0) / points.length;
  const [x, y] = [mean((p) => p.x), mean((p) => p.y)];
  const angle =
    Math.atan2(
      2 * mean((p) => (p.x - x) * (p.y - y)),
      mean((p) => (p.x - x) ** 2 - (p.y - y) ** 2),
    ) / 2;
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  return points.map((p) => ({ x: p.x * cos + p.y * sin, y: p.y * cos - p.x * sin }));
}

/**
 * Scales coordinates to at most `room`, around 0.
 * @param {number[]} values
 * @param {number} room
 * @param {number} most
 */
function fitted(values, room, most) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const scale = Math.min(room / (high - low), most);
  return values.map((value) => Math.round((value - (low + high) / 2) * scale));
}

/**
 * The first vertex stands out.
 * @param {{label: string, href: string}[]} vertices
 * @param {Edge[]} pairs
 * @param {Edge[]} links
 */
export function drawGraph(vertices, pairs, links) {
  const few = vertices.length <= MOST_LABELLED;
  const points = levelled(layOut(hopsBetween(vertices.length, [...pairs, ...links])));
  // On a narrow screen the points move closer, so that the labels keep their size.
  const width = Math.min(WIDEST, Math.max(innerWidth, 3 * MARGIN.x));
  const stretch = few ? 1 : 3;
  const xs = fitted(
    points.map((p) => p.x),
    width - 2 * MARGIN.x,
    1.5 * stretch * LONGEST_EDGE,
  );
  const ys = fitted(
    points.map((p) => p.y),
    Math.min(100 + 12 * vertices.length, 360),
    stretch * LONGEST_EDGE,
  );
  const height = 2 * (Math.max(...ys) + MARGIN.y);

  /**
   * @param {string} kind
   * @param {Edge[]} edges
   */
  const lines = (kind, edges) =>
    svg(
      "g",
      { class: kind, "stroke-opacity": Math.min(1, (200 / edges.length) ** 0.8) },
      edges.map(([a, b]) => svg("line", { x1: xs[a], y1: ys[a], x2: xs[b], y2: ys[b] })),
    );
  const dots = vertices.map(({ label, href }, i) =>
    svg(
      "a",
      { href, class: i === 0 ? "centre named" : few && "named", transform: `translate(${xs[i]} ${ys[i]})` },
      svg("title", {}, label),
      svg("circle", { r: few || i === 0 ? 8 : 5 }),
      svg("text", { y: ys[i] > 0 ? 24 : -14 }, clipped(label, 26)),
    ),
  );
  return svg(
    "svg",
    {
      class: "graph",
      viewBox: `${-width / 2} ${-height / 2} ${width} ${height}`,
      "aria-label": "The group as a graph",
    },
    lines("pair", pairs),
    lines("link", links),
    dots.reverse(),
  );
}
