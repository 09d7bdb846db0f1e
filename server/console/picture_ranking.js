// Orders pictures as `nearjoin dedup` does, in client/cli/ranking.cpp. A test holds the two against each other.

import { pathIn } from "./picture_files.js";

/**
 * @typedef {{file: File, value: string, width: number, height: number, inside_width: number,
 *            inside_height: number, distance?: number}} Picture
 * @typedef {{shape: number, pixels: number, hashes: number[][]}} Area a whole picture, or its border's inside
 * @typedef {{picture: Picture, whole: Area, inside?: Area}} Measured
 */

const ORIENTATIONS = 8;
const MOST_BITS_APART = 31;
const BITS_OF_NOISE = 4;
const SLACK = 1.05;

/**
 * @param {number} width
 * @param {number} height
 * @param {string[]} hashes
 * @returns {Area}
 */
const areaOf = (width, height, hashes) => ({
  shape: Math.max(width, height) / Math.min(width, height),
  pixels: width * height,
  hashes: hashes.map((hex) => (hex.match(/.{8}/g) ?? []).map((word) => parseInt(word, 16))),
});

/** @param {Picture} picture */
function measured(picture) {
  const { value, width, height, inside_width, inside_height } = picture;
  const hashes = value.replace(/:exact:.*/, "").split(":");
  const inside = inside_width ? areaOf(inside_width, inside_height, hashes.slice(ORIENTATIONS)) : undefined;
  return { picture, whole: areaOf(width, height, hashes.slice(0, ORIENTATIONS)), inside };
}

/** @param {number} word */
function bitsIn(word) {
  let count = 0;
  for (; word; word &= word - 1) ++count;
  return count;
}

/**
 * @param {Area} turned in any orientation
 * @param {Area} upright
 */
const distance = (turned, { hashes: [other] }) =>
  Math.min(...turned.hashes.map((hash) => hash.reduce((sum, word, i) => sum + bitsIn(word ^ other[i]), 0)));

/**
 * A border is taken off only if a smaller picture shows the same inside, as finely, and differs as a whole.
 * @param {Measured} one
 * @param {Measured[]} all
 */
function pixelsThatCount({ whole, inside }, all) {
  if (!inside) return whole.pixels;
  const isOriginal = (/** @type {Measured} */ other, /** @type {Area | undefined} */ area) => {
    if (!area || area.shape < inside.shape / SLACK || area.shape > inside.shape * SLACK) return false;
    if (other.whole.pixels >= whole.pixels || other.whole.pixels < inside.pixels) return false;
    if (area.pixels * SLACK < inside.pixels) return false;
    const apart = distance(inside, area);
    return apart <= MOST_BITS_APART && apart + BITS_OF_NOISE < distance(whole, other.whole);
  };
  const isFramed = all.some((other) => isOriginal(other, other.whole) || isOriginal(other, other.inside));
  return isFramed ? inside.pixels - 1 : whole.pixels;
}

/**
 * The most pixels come first, then the most bytes, then the shortest path.
 * @param {Picture[]} pictures
 */
export function bestFirst(pictures) {
  const all = pictures.map(measured);
  const merits = all.map((one) => {
    const path = pathIn(one.picture.file);
    return { ...one, pixels: pixelsThatCount(one, all), path, length: new TextEncoder().encode(path).length };
  });
  merits.sort(
    (a, b) =>
      b.pixels - a.pixels ||
      b.picture.file.size - a.picture.file.size ||
      a.length - b.length ||
      Number(a.path > b.path) - Number(a.path < b.path),
  );
  return merits.map(({ picture }) => picture);
}
