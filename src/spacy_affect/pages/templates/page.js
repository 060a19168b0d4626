// Table sorting, panel selection, links into collapsed elements, and print layout.
// The page is readable without this script.
"use strict";

// The printable width of A4 and Letter paper, in CSS pixels.
const PRINT_WIDTH = 680;

function sortTable(heading) {
  const body = heading.closest("table").tBodies[0];
  const isNumeric = heading.classList.contains("number");
  const defaultOrder = isNumeric ? "descending" : "ascending";
  const reverseOrder = isNumeric ? "ascending" : "descending";
  const order = heading.getAttribute("aria-sort") === defaultOrder ? reverseOrder : defaultOrder;
  for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", order);
  const keyedRows = [...body.rows].map((row) => {
    const cell = row.cells[heading.cellIndex];
    return { row, key: isNumeric ? cell.dataset.order : cell.textContent };
  });
  const collator = new Intl.Collator("en", { numeric: true });
  const compareKeys = isNumeric ? (a, b) => a - b : collator.compare;
  const sign = order === "ascending" ? 1 : -1;
  // Empty cells sort last in both orders.
  keyedRows.sort((a, b) => !a.key - !b.key || sign * compareKeys(a.key, b.key));
  body.append(...keyedRows.map(({ row }) => row));
}

for (const heading of document.querySelectorAll("table.sortable th")) {
  const button = Object.assign(document.createElement("button"), { type: "button" });
  button.append(...heading.childNodes);
  heading.append(button);
  heading.addEventListener("click", () => sortTable(heading));
}

function showPanel(choice, selectedIndex) {
  choice.querySelector("select").selectedIndex = selectedIndex;
  choice.querySelectorAll(":scope > section").forEach((panel, index) => {
    panel.hidden = index !== selectedIndex;
  });
}

for (const choice of document.querySelectorAll(".choice")) {
  const select = choice.querySelector("select");
  select.addEventListener("change", () => showPanel(choice, select.selectedIndex));
}

// Scrolls to the element `id`, after opening each <details> and panel that contains it.
function revealElement(id) {
  const target = document.getElementById(id);
  for (let element = target; element; element = element.parentElement) {
    if (element.matches("details")) element.open = true;
    // The first child of a .choice is the menu, and the panels follow it.
    if (element.matches(".choice > section")) {
      showPanel(element.parentElement, [...element.parentElement.children].indexOf(element) - 1);
    }
  }
  target?.scrollIntoView();
}

addEventListener("hashchange", () => revealElement(location.hash.slice(1)));
addEventListener("click", ({ target }) => {
  const link = target.closest?.("a[href^='#']");
  if (link && link.hash === location.hash) revealElement(link.hash.slice(1));
});
if (location.hash) revealElement(location.hash.slice(1));

let detailsOpenedForPrint = [];
addEventListener("beforeprint", () => {
  detailsOpenedForPrint = [...document.querySelectorAll("details:not([open], .screen)")];
  for (const details of detailsOpenedForPrint) details.open = true;
  const hiddenPanels = [...document.querySelectorAll(".choice > [hidden]")];
  for (const panel of hiddenPanels) panel.hidden = false;
  // A printed table cannot scroll, so one that is too wide is scaled down.
  const tables = [...document.querySelectorAll(".scroll > table")];
  for (const table of tables) table.style.width = "min-content";
  const widths = tables.map((table) => table.offsetWidth);
  tables.forEach((table, index) => {
    table.style.width = "";
    table.style.zoom = Math.min(1, PRINT_WIDTH / widths[index]);
  });
  for (const panel of hiddenPanels) panel.hidden = true;
});
addEventListener("afterprint", () => {
  for (const details of detailsOpenedForPrint) details.open = false;
  for (const table of document.querySelectorAll(".scroll > table")) table.style.zoom = "";
});
