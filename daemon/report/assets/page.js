// Brings the page to life: tabs, the theme, the list of contents, and every chart.

/** The width of an A4 or Letter page inside its margins, in CSS pixels. */
const PAPER_WIDTH = 700;
const MOST_TAB_BUTTONS = 8;

/** @type {(() => void)[]} */
const fitters = [];

/**
 * @param {Element} element
 * @param {(width: number) => void} draw is called whenever the element shows at another width
 */
function drawToWidth(element, draw) {
	let width = 0;
	const fit = () => {
		if (element.clientWidth && element.clientWidth !== width)
			draw(width = element.clientWidth);
	};
	fitters.push(fit);
	fit();
}

function refit() {
	for (const fit of fitters)
		fit();
	fitTables();
}

/** @param {Element} tabs shows one of its [data-tab] children at a time */
function attachTabs(tabs) {
	/** @type {HTMLElement[]} */
	const panels = [...tabs.querySelectorAll(":scope > [data-tab]")];
	const many = panels.length > MOST_TAB_BUTTONS;
	const choices = panels.map((panel) => html(many ? "option" : "button", {}, panel.dataset.tab));
	const bar = html(many ? "select" : "div", { class: "tab-bar" }, ...choices);
	const show = (/** @type {number} */ chosen) => {
		panels.forEach((panel, index) => {
			panel.classList.toggle("behind", index !== chosen);
			choices[index].setAttribute("aria-pressed", String(index === chosen));
		});
		refit();
		listContents();
	};
	if (many)
		bar.addEventListener("change", () => show(bar.selectedIndex));
	else
		choices.forEach((choice, index) => choice.addEventListener("click", () => show(index)));
	if (panels.length > 1)
		tabs.prepend(bar);
	show(0);
}

/** Links to the sections that are showing. */
function listContents() {
	const headings = [...document.querySelectorAll("h2")].filter((heading) => !heading.closest(".behind, [hidden]"));
	document.querySelector("nav").replaceChildren(...headings.map((heading, index) => {
		const link = html("a", { href: `#${index + 1}` }, heading.textContent);
		link.addEventListener("click", (event) => {
			event.preventDefault();
			heading.scrollIntoView();
		});
		return link;
	}));
}

function switchTheme() {
	const root = document.documentElement;
	const dark = root.dataset.theme ? root.dataset.theme === "dark" :
		matchMedia("(prefers-color-scheme: dark)").matches;
	root.dataset.theme = dark ? "light" : "dark";
}

/** @param {boolean} wanted shows, in tables, what the pictures show on hover */
function showValues(wanted) {
	document.documentElement.classList.toggle("with-values", wanted);
	timelines.forEach((timeline) => timeline.showTables(wanted));
	fitTables();
}

/** @param {boolean} printing lays the charts out for paper, and opens what is folded */
function setPrinting(printing) {
	document.querySelector("main").style.width = printing ? `${PAPER_WIDTH}px` : "";
	document.documentElement.classList.toggle("printing", printing);
	for (const details of document.querySelectorAll("details"))
		details.open = printing;
	document.querySelectorAll(".flame-paper").forEach((paper) => paper.remove());
	if (printing)
		document.querySelectorAll(".flame-box").forEach((box) => box.after(flamesForPaper(box.firstElementChild)));
	refit();
	showValues(printing || valuesButton.getAttribute("aria-pressed") === "true");
}

/** @param {MouseEvent} event a click anywhere */
function followLink(event) {
	const link = /** @type {Element} */ (event.target).closest("td a");
	if (!link)
		return;
	event.preventDefault();
	timelines.find(({ element }) => link.hash === `#${element.id}`).follow(link.dataset);
}

document.querySelectorAll(".tabs").forEach(attachTabs);
const timelines = [...document.querySelectorAll(".timeline")].map((element) => new TimelineView(element));
timelines.forEach((timeline) => drawToWidth(timeline.element, (width) => timeline.resize(width)));
document.querySelectorAll(".score").forEach(attachScore);
document.querySelectorAll(".curve").forEach(attachCurve);
for (const graph of document.querySelectorAll(".flames"))
	graph.parentElement.before(attachFlameGraph(graph));
listContents();
const valuesButton = document.getElementById("values");
valuesButton.addEventListener("click", () => {
	const wanted = valuesButton.getAttribute("aria-pressed") !== "true";
	valuesButton.setAttribute("aria-pressed", String(wanted));
	showValues(wanted);
});
document.getElementById("theme").addEventListener("click", switchTheme);
addEventListener("resize", refit);
addEventListener("scroll", followFocus);
addEventListener("keydown", (event) => event.key === "Tab" && hideTooltip());
// What is pressed then shows a tooltip of its own, if it has one.
addEventListener("pointerdown", () => { followPointer(); hideTooltip(); }, { capture: true });
addEventListener("pointermove", (event) => (event.movementX || event.movementY) && followPointer());
addEventListener("click", followLink);
document.addEventListener("toggle", refit, { capture: true });
addEventListener("beforeprint", () => setPrinting(true));
addEventListener("afterprint", () => setPrinting(false));
refit();
