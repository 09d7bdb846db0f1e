// The calls that change data. They use XMLHttpRequest, since fetch does not tell how far an upload has come.

import { NO_ANSWER, refusalOf, requireUnchanged } from "./api.js";
import { askForKey, currentKey } from "./key.js";

/**
 * @typedef {object} Write
 * @property {import("./api.js").Query} [query] blank ones are left out
 * @property {Blob | string} [body]
 * @property {Record<string, string>} [headers]
 * @property {AbortSignal} [signal]
 * @property {(share: number) => void} [onProgress] is told the share of the body that has been sent
 */

/**
 * @param {string} method
 * @param {string} path
 * @param {Write} parts
 * @returns {Promise<XMLHttpRequest>}
 */
function exchange(method, path, { query = {}, body, headers, signal, onProgress }) {
  signal?.throwIfAborted();
  const request = new XMLHttpRequest();
  const key = currentKey();
  const given = Object.entries(query).map(([name, value]) => [name, `${value ?? ""}`]);
  request.open(method, `${path}?${new URLSearchParams(given.filter(([, value]) => value))}`);
  request.responseType = "json";
  for (const [name, value] of Object.entries(headers ?? {})) request.setRequestHeader(name, value);
  if (key) request.setRequestHeader("Authorization", `Bearer ${key}`);
  request.upload.onprogress = ({ loaded, total }) => onProgress?.(total ? loaded / total : 1);
  signal?.addEventListener("abort", () => request.abort());
  return new Promise((resolve, reject) => {
    request.onload = () => resolve(request);
    request.onabort = () => reject(signal?.reason);
    request.onerror = () => reject(new Error(NO_ANSWER));
    request.send(body);
  });
}

/**
 * Gives the answer's JSON. A refusal is thrown with the fields of the server's error.
 * @param {"PUT" | "POST" | "DELETE"} method
 * @param {string} path
 * @param {Write} parts
 * @returns {Promise<any>}
 */
export async function write(method, path, parts = {}) {
  await requireUnchanged(parts.body);
  const answer = await exchange(method, path, parts);
  if (answer.status < 300) return answer.response;
  const refusal = refusalOf(answer, answer.response?.error);
  if (answer.status === 401 && (await askForKey(refusal.message))) return write(method, path, parts);
  throw refusal;
}
