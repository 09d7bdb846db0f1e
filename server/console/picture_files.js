// Files that are pictures: how they are told, sent and shown, and the list of those that are broken.

import { html } from "./dom.js";
import { counted } from "./format.js";
import { metricOf } from "./metrics.js";

/** @typedef {{file: File, reason: string}} Broken */

const THUMBNAIL_SIDE = 240;

/** @param {File} file */
export const isPicture = ({ name, type }) =>
  type.startsWith("image/") || /\.(jpe?g|png|webp|gif|tiff?|heic|avif)$/i.test(name);

/** @param {{metric: string}} settings */
export const takesPictures = (settings) => Boolean(Reflect.get(metricOf(settings), "pictures"));

/** @param {File} file */
export const pathIn = (file) => file.webkitRelativePath || file.name;

/** @param {File} file */
export const pictureUpload = (file) => ({ body: file, headers: { "Content-Type": "image/*" } });

/**
 * Whether a failure is the picture's own, so that the others can go on.
 * @param {any} error
 * @returns {error is Error}
 */
export const isBroken = (error) => ["bad_value", "too_large", "unreadable"].includes(error?.code);

/** @param {Broken[]} broken */
export function brokenList(broken) {
  if (!broken.length) return [];
  const items = broken.map(({ file, reason }) => html("li", {}, html("b", {}, pathIn(file)), `: ${reason}`));
  const words = `Left out ${counted(broken.length, "file")} that cannot be read:`;
  return [html("div", { class: "error broken", role: "alert" }, words, html("ul", { tabindex: 0 }, items))];
}

/**
 * It is drawn when it nears the screen. The server makes those of formats that the browser does not know.
 * @param {import("./api.js").Api} api
 * @param {File} file
 */
export function thumbnail(api, file) {
  const size = { width: THUMBNAIL_SIDE, height: THUMBNAIL_SIDE };
  const canvas = html("canvas", { ...size, class: "thumbnail", role: "img", "aria-label": pathIn(file) });
  async function draw() {
    const fromServer = () => api.call("/v1/hash", { output: "thumbnail" }, pictureUpload(file));
    const bitmap = await createImageBitmap(file).catch(async () =>
      createImageBitmap(await (await fromServer()).blob()),
    );
    const scale = THUMBNAIL_SIDE / Math.max(bitmap.width, bitmap.height);
    canvas.width = Math.ceil(bitmap.width * scale);
    canvas.height = Math.ceil(bitmap.height * scale);
    const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    pen.imageSmoothingQuality = "high";
    pen.drawImage(bitmap, 0, 0, canvas.width, canvas.height);
    bitmap.close();
  }
  const watch = new IntersectionObserver(
    (entries) => {
      if (!entries.some((entry) => entry.isIntersecting)) return;
      watch.disconnect();
      draw().catch(() => canvas.replaceWith(html("div", { class: "thumbnail" }, "No preview")));
    },
    { rootMargin: "300px" },
  );
  watch.observe(canvas);
  return canvas;
}
