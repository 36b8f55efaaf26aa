// On a narrow screen, a table that doesn't fit becomes a list of cards, so that no column is hidden.
/* exported fitTables */

const MOST_CARD_WIDTH_PX = 700;

/** @param {HTMLTableElement} table each cell learns its heading, for the style to show */
function labelCells(table) {
	const headings = [...table.tHead.rows[0].cells].map((cell) => cell.textContent);
	for (const cell of table.tBodies[0].querySelectorAll("td"))
		cell.dataset.label = headings[cell.cellIndex];
}

/** @param {boolean} printing */
function fitTables(printing) {
	const boxes = [...document.querySelectorAll(".scroll")];
	boxes.forEach((box) => box.classList.remove("cards"));
	if (printing || innerWidth > MOST_CARD_WIDTH_PX)
		return;
	for (const box of boxes.filter((each) => each.scrollWidth > each.clientWidth + 1)) {
		labelCells(box.querySelector("table"));
		box.classList.add("cards");
	}
}
