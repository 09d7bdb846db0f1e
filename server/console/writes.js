// The calls that change data. They use XMLHttpRequest, since fetch does not tell how far an upload has come.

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
    request.onerror = () => reject(new Error("The server gave no answer. See that it runs, and try again."));
    request.send(body);
  });
}

/**
 * Throws what the user can act on, if the browser can no longer read the file.
 * @param {File} file
 */
export async function requireUnchanged(file) {
  await file
    .slice(0, 1)
    .arrayBuffer()
    .catch(() => {
      const message = `${file.name} was changed or moved after it was chosen. Choose it again.`;
      throw Object.assign(new Error(message), { code: "unreadable" });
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
  if (parts.body instanceof File) await requireUnchanged(parts.body);
  const { status, statusText, response } = await exchange(method, path, parts);
  if (status < 300) return response;
  const refusal = Object.assign(new Error(`${status} ${statusText}`), response?.error);
  if (status === 401 && (await askForKey(refusal.message))) return write(method, path, parts);
  throw refusal;
}
