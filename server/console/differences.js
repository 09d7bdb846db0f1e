// Marks where two values differ. Case and accents follow `ignore`; all else is compared as it is written.

import { html } from "./dom.js";
import { asText, clipped, valueText } from "./format.js";
import { metricOf, settingOf } from "./metrics.js";

/** @typedef {{text: string, differs?: boolean}} Piece */
/** @typedef {(piece: Piece) => string} Fold gives the form in which a piece is compared */

const MOST_CHARACTERS = 20000;
const MOST_ALIGNED_CELLS = 1e6;
const WORDS = new Intl.Segmenter("en", { granularity: "word" });

/**
 * @param {Iterable<string>} texts
 * @returns {Piece[]}
 */
const piecesOf = (texts) => Array.from(texts, (text) => ({ text }));

/**
 * @param {string[]} ignore
 * @returns {Fold}
 */
const folding =
  (ignore) =>
  ({ text }) => {
    const cased = ignore.includes("case") ? text.toLowerCase() : text;
    return ignore.includes("accents") ? cased.normalize("NFD").replace(/[\u0300-\u036f]/g, "") : cased;
  };

/**
 * @param {Piece[]} left
 * @param {Piece[]} right
 */
function markByPlace(left, right) {
  for (const [i, piece] of left.entries()) piece.differs = right[i].differs = piece.text !== right[i].text;
}

/**
 * Marks all but a longest common subsequence or, if that is too much work, all but the common ends.
 * @param {Piece[]} left
 * @param {Piece[]} right
 * @param {Fold} fold
 */
function markEdits(left, right, fold) {
  const shorter = Math.min(left.length, right.length);
  let [head, tail] = [0, 0];
  while (head < shorter && fold(left[head]) === fold(right[head])) ++head;
  while (head + tail < shorter && fold(left[left.length - 1 - tail]) === fold(right[right.length - 1 - tail]))
    ++tail;
  const [ours, theirs] = [left, right].map((side) => side.slice(head, side.length - tail));
  const [a, b] = [ours.map(fold), theirs.map(fold)];
  for (const piece of [...ours, ...theirs]) piece.differs = true;
  if (a.length * b.length > MOST_ALIGNED_CELLS) return;

  const common = Array.from({ length: a.length + 1 }, () => new Uint16Array(b.length + 1));
  for (let i = a.length - 1; i >= 0; --i) {
    for (let j = b.length - 1; j >= 0; --j) {
      common[i][j] = a[i] === b[j] ? common[i + 1][j + 1] + 1 : Math.max(common[i + 1][j], common[i][j + 1]);
    }
  }
  for (let i = 0, j = 0; i < a.length && j < b.length;) {
    if (a[i] === b[j]) ours[i++].differs = theirs[j++].differs = false;
    else if (common[i + 1][j] >= common[i][j + 1]) ++i;
    else ++j;
  }
}

/**
 * Cuts a value into pieces, all marked but those between words. A token is a run of these pieces.
 * @param {unknown} value
 * @param {string} rule the setting `tokens`
 * @param {Fold} fold
 */
function tokenized(value, rule, fold) {
  const [kind, length = "1"] = Array.isArray(value) ? ["elements"] : rule.split(":");
  const text = clipped(asText(value), MOST_CHARACTERS);
  /** @type {Piece[]} */
  let pieces;
  if (Array.isArray(value)) {
    pieces = value
      .slice(0, MOST_CHARACTERS)
      .flatMap((element) => [{ text: ", " }, { text: asText(element), differs: true }])
      .slice(1);
  } else if (kind === "words") {
    pieces = Array.from(WORDS.segment(text), ({ segment, isWordLike }) => ({
      text: segment,
      differs: isWordLike,
    }));
  } else if (kind === "whitespace") {
    pieces = text.split(/(\s+)/).map((part) => ({ text: part, differs: /\S/.test(part) }));
  } else {
    pieces = Array.from(text, (character) => ({ text: character, differs: true }));
  }
  const units = pieces.filter((piece) => piece.differs);
  const tokens = Array.from({ length: Math.max(1, units.length - Number(length) + 1) }, (_, i) => {
    const run = units.slice(i, i + Number(length));
    return { run, key: run.map(fold).join("\0") };
  });
  return { pieces, tokens };
}

/**
 * Leaves marked what lies in no token that both have.
 * @param {unknown[]} values
 * @param {string} rule
 * @param {Fold} fold
 */
function markTokens(values, rule, fold) {
  const sides = values.map((value) => tokenized(value, rule, fold));
  return sides.map(({ pieces, tokens }, side) => {
    const others = new Set(sides[1 - side].tokens.map(({ key }) => key));
    for (const { run, key } of tokens) if (others.has(key)) run.forEach((piece) => (piece.differs = false));
    return pieces;
  });
}

/**
 * @param {Piece[]} pieces
 * @param {string} style
 */
function marked(pieces, style) {
  /** @type {Piece[]} */
  const runs = [];
  for (const { text, differs = false } of pieces) {
    const last = runs.at(-1);
    if (last?.differs === differs) last.text += text;
    else runs.push({ text, differs });
  }
  return html(
    "div",
    { class: style },
    runs.map(({ text, differs }) => (differs ? html("mark", {}, text) : text)),
  );
}

/**
 * Each hash in hex, over its bits.
 * @param {string[]} hashes
 * @param {number} [bits]
 */
function markedHashes(hashes, bits) {
  const digits = hashes.map((hash) => hash.toLowerCase().replace(/^0x/, ""));
  const width = bits ?? 4 * Math.max(...digits.map((hex) => hex.length));
  const numbers = digits.map((text) => BigInt(`0x${text}`));
  const hex = numbers.map((number) => piecesOf(number.toString(16).padStart(Math.ceil(width / 4), "0")));
  const binary = numbers.map((number) => piecesOf(number.toString(2).padStart(width, "0")));
  markByPlace(hex[0], hex[1]);
  markByPlace(binary[0], binary[1]);
  return [0, 1].map((side) =>
    html("div", {}, marked(hex[side], "value"), marked(binary[side], "value bits")),
  );
}

/**
 * @param {unknown} left
 * @param {unknown} right
 * @param {import("./api.js").Settings} settings
 * @returns {HTMLElement[]} the two values, with bits, characters or tokens marked as the metric says
 */
export function sideBySide(left, right, settings) {
  const { bits, tokens, ignore } = settings;
  const metric = metricOf(settings);
  const fold = folding(ignore ?? []);
  if (settingOf(metric, "tokens")) {
    return markTokens([left, right], tokens || "words", fold).map((pieces) => marked(pieces, "value"));
  }
  const texts = [left, right].map((value) => clipped(valueText(value), MOST_CHARACTERS));
  const hashes = texts.map((text) => text.trim());
  if (metric.values === "hash" && hashes.every((hash) => /^(0x)?[\da-f]+$/i.test(hash))) {
    return markedHashes(hashes, bits);
  }
  const sides = texts.map(piecesOf);
  markEdits(sides[0], sides[1], fold);
  return sides.map((pieces) => marked(pieces, "value"));
}
