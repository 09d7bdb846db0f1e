// Carries the news of a change to the view that is drawn after it.

import { address, html } from "./dom.js";

/** @type {(Node | string)[]} */
let news = [];

/**
 * Draws a view anew, even if it is the present one.
 * @param {Record<string, string>} place
 * @param {(Node | string)[]} words
 */
export function goWithNotice(place, ...words) {
  news = words;
  if (address(place) === location.hash) dispatchEvent(new HashChangeEvent("hashchange"));
  else location.hash = address(place);
}

/** Gives the news once. It takes the focus, since the control that had it is gone. */
export function takeNotice() {
  if (!news.length) return null;
  const notice = html("div", { class: "card padded notice", role: "status", tabindex: -1 }, news.splice(0));
  const watch = new ResizeObserver(() => {
    if (!notice.isConnected) return;
    watch.disconnect();
    notice.focus();
  });
  watch.observe(notice);
  return notice;
}
