// Reads the tables that the server writes, and writes small ones for it.

/**
 * The text of a file or an answer. A byte-order mark says more than the type does.
 * @param {Blob} blob
 * @param {string | null} [type] its Content-Type
 */
export async function textOf(blob, type) {
  const bytes = new Uint8Array(await blob.arrayBuffer());
  const marked = new Map([
    ["255,254", "utf-16le"],
    ["254,255", "utf-16be"],
  ]).get(`${bytes[0]},${bytes[1]}`);
  try {
    return new TextDecoder(marked ?? type?.match(/charset=([\w-]+)/)?.[1]).decode(bytes);
  } catch {
    // The server knows more charsets than a browser does.
    return new TextDecoder().decode(bytes);
  }
}

/**
 * The rows of a table whose first cell ends at the delimiter. It pauses now and then, to let the page respond.
 * @param {string} text
 */
export async function parseCsv(text) {
  const hint = text.match(/^"?sep=(.)"?[\r\n]+/i);
  const delimiter = hint?.[1] ?? text.match(/^(?:"[^"]*")*[^,;\t|\n]*([,;\t|])/)?.[1] ?? ",";
  const code = `\\u${delimiter.charCodeAt(0).toString(16).padStart(4, "0")}`;
  const cell = new RegExp(`(?: *"([^"]*(?:""[^"]*)*)" *|([^${code}\\r\\n]*))(${code}|\\r\\n?|\\n|$)`, "y");
  cell.lastIndex = hint?.[0].length ?? 0;
  /** @type {string[][]} */
  const rows = [];
  while (cell.lastIndex < text.length) {
    const cells = [];
    for (let end = delimiter; end === delimiter;) {
      const found = cell.exec(text) ?? [];
      cells.push(found[1]?.replaceAll('""', '"') ?? found[2] ?? "");
      end = found[3] ?? "";
    }
    if (rows.push(cells) % 5000 === 0) await new Promise((resume) => setTimeout(resume));
  }
  return rows;
}

/** @param {string} cell */
const quoted = (cell) => (/[",;\t|\r\n]|^\s|\s$/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell);

/** @param {string[][]} rows */
export const csvOf = (rows) => rows.map((cells) => `${cells.map(quoted).join(",")}\n`).join("");

/**
 * Takes off the apostrophe by which the server keeps a spreadsheet from running a cell.
 * @param {string} cell
 */
export const unguarded = (cell) => cell.replace(/^'(?='*\s*[=+\-@])/, "");
