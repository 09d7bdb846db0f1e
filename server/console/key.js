// The server's key: asked for when a call is refused, and kept for as long as the tab.

const dialog = /** @type {HTMLDialogElement} */ (document.getElementById("key-dialog"));
const input = /** @type {HTMLInputElement} */ (dialog.querySelector("input"));
const complaint = /** @type {HTMLElement} */ (document.getElementById("key-error"));
const forget = /** @type {HTMLElement} */ (document.getElementById("forget-key"));

export const currentKey = () => sessionStorage.getItem("key");

/**
 * @param {string} refusal what the server said
 * @returns {Promise<boolean>} whether a key was given
 */
export function askForKey(refusal) {
  if (!dialog.open) {
    Object.assign(complaint, { textContent: refusal, hidden: !currentKey() });
    dialog.returnValue = input.value = "";
    dialog.showModal();
  }
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => resolve(dialog.returnValue !== ""), { once: true }),
  );
}

dialog.addEventListener("submit", () => {
  sessionStorage.setItem("key", input.value.trim());
  forget.hidden = false;
});
forget.hidden = !currentKey();
forget.addEventListener("click", () => {
  sessionStorage.removeItem("key");
  location.reload();
});
