// On a narrow screen, a table's rows become blocks in which each cell has its heading beside it.

/**
 * Gives the style sheet the headings, which also serves the rows that are added later.
 * @param {HTMLElement} card holds the table
 */
export function stacking(card) {
  card.classList.add("stacking");
  card.querySelectorAll("th").forEach((heading, place) => {
    card.style.setProperty(`--heading-${place + 1}`, JSON.stringify(heading.textContent));
  });
  return card;
}
