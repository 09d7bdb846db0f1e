// Calls to the server. openapi.yaml describes the answers.

import { askForKey, currentKey } from "./key.js";

/**
 * @typedef {{metric: string, radius?: number, similarity?: number, bits?: number, tokens?: string,
 *            ignore?: string[], synonyms?: Record<string, string>}} Settings
 * @typedef {{name: string, settings: Settings, records: number, groups: number, links: number}} Collection
 * @typedef {{id: string, value: unknown, meta: Record<string, unknown>}} Item a record, or a row of a file
 * @typedef {Record<string, string | number | string[] | null | undefined>} Query blank ones are left out
 * @typedef {{api: Api, place: URLSearchParams, collection: Collection}} Context what a collection's view gets
 */

/**
 * As JSON.parse, but a number that would lose digits keeps them.
 * @param {string} text
 */
export function parseJson(text) {
  if (!/\d{16}/.test(text)) return JSON.parse(text);
  return JSON.parse(text, (_, value, /** @type {{source: string} | undefined} */ context = undefined) =>
    typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER && context
      ? /** @type {any} */ (JSON).rawJSON(context.source)
      : value,
  );
}

/**
 * Refuses what is no name, since a browser or a proxy would take `..` or `a/b` to another route.
 * @param {string} name
 */
export function pathOf(name) {
  if (/^[\w-]+$/.test(name)) return `/v1/collections/${name}`;
  throw new Error("a collection's name is 1 to 64 of the characters A-Z, a-z, 0-9, _ and -");
}

/**
 * A browser will not send a file that has changed since it was chosen, and does not say why.
 * @param {unknown} body of a request that is about to be sent
 */
export async function requireUnchanged(body) {
  for (const part of body instanceof FormData ? body.values() : [body]) {
    if (!(part instanceof File)) continue;
    try {
      await part.slice(0, 1).arrayBuffer();
    } catch {
      const message = `${part.name} was changed or moved after it was chosen. Choose it again.`;
      throw Object.assign(new Error(message), { code: "unreadable" });
    }
  }
}

export const NO_ANSWER = "The server gave no answer. See that it runs, and try again.";

/**
 * @param {{status: number, statusText: string}} response
 * @param {object} [error] the server's, whose fields the result takes on
 * @returns {Error}
 */
export function refusalOf({ status, statusText }, error) {
  if (status !== 401) return Object.assign(new Error(`${status} ${statusText}`), error);
  const cause = currentKey() ? "That key is wrong" : "This server needs a key";
  return new Error(`${cause}. Ask whoever runs the server for one.`);
}

/** Its calls end when the signal is raised. A refusal is thrown with the fields of the server's error. */
export class Api {
  /** @param {AbortSignal} signal */
  constructor(signal) {
    this.signal = signal;
  }

  /**
   * @param {string} path
   * @param {Query} query
   * @param {{body?: BodyInit, headers?: Record<string, string>}} upload makes it a POST
   * @returns {Promise<Response>}
   */
  async call(path, query = {}, upload = {}) {
    await requireUnchanged(upload.body);
    const given = Object.entries(query).map(([name, value]) => [name, `${value ?? ""}`]);
    const key = currentKey();
    const response = await fetch(`${path}?${new URLSearchParams(given.filter(([, value]) => value))}`, {
      method: upload.body === undefined ? "GET" : "POST",
      body: upload.body,
      headers: { ...upload.headers, ...(key && { Authorization: `Bearer ${key}` }) },
      cache: "no-store",
      signal: this.signal,
    }).catch(() => {
      throw new Error(NO_ANSWER);
    });
    if (response.ok) return response;
    // A proxy's refusal need not be JSON.
    const { error } = await response.json().catch(() => ({}));
    const refusal = refusalOf(response, error);
    if (response.status !== 401) throw refusal;
    if (key === currentKey() && !(await askForKey(refusal.message))) throw refusal;
    return this.call(path, query, upload);
  }

  /** @param {Parameters<Api["call"]>} request */
  async json(...request) {
    return parseJson(await (await this.call(...request)).text());
  }

  /**
   * The rows of a stream. Leaving the loop ends the request.
   * @param {Parameters<Api["call"]>} request
   */
  async *rows(...request) {
    const body = /** @type {ReadableStream} */ ((await this.call(...request)).body);
    const reader = body.pipeThrough(new TextDecoderStream()).getReader();
    try {
      let unfinished = "";
      for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
        const lines = chunk.value.split("\n");
        lines[0] = unfinished + lines[0];
        unfinished = lines.pop() ?? "";
        for (const line of lines) yield parseJson(line);
      }
    } finally {
      await reader.cancel();
    }
  }

  /**
   * The first rows of a stream.
   * @param {string} path
   * @param {number} most
   */
  async first(path, most) {
    const rows = [];
    for await (const row of this.rows(path)) if (rows.push(row) === most) break;
    return rows;
  }

  /**
   * @param {string} collection
   * @param {string} id
   * @returns {Promise<Item>}
   */
  record(collection, id) {
    return this.json(`${pathOf(collection)}/record`, { id });
  }
}
