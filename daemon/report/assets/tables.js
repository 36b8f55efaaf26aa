// A table that doesn't fit the window becomes a list of cards, so that no column is hidden.
/* exported fitTables */

/** @param {HTMLTableElement} table each cell learns its heading, for the style to show */
function labelCells(table) {
	const headings = [...table.tHead.rows[0].cells].map((cell) => cell.textContent);
	for (const cell of table.tBodies[0].querySelectorAll("td"))
		cell.dataset.label = headings[cell.cellIndex];
}

function fitTables() {
	const boxes = [...document.querySelectorAll(".scroll, .values")];
	boxes.forEach((box) => box.classList.remove("cards"));
	if (document.documentElement.classList.contains("printing"))
		return;
	for (const box of boxes.filter((each) => each.scrollWidth > each.clientWidth + 1)) {
		labelCells(box.querySelector("table"));
		box.classList.add("cards");
	}
}
