// Two conveniences. Every page reads and signs without them.
"use strict";

// Unlocking a key and verifying take seconds, so a form says that it is working.
for (const form of document.querySelectorAll("form[method=post]")) {
  const notice = document.createElement("p");
  notice.setAttribute("aria-live", "polite");
  form.append(notice);
  const showWorking = (working) => {
    notice.className = working ? "working" : "";
    notice.textContent = working ? "Working. This can take a minute: keep the page open." : "";
  };
  form.addEventListener("submit", () => showWorking(true));
  window.addEventListener("pageshow", () => showWorking(false));
}

// On a narrow screen a row is shown as a list, and each cell needs its column's name.
for (const table of document.querySelectorAll("table")) {
  const names = Array.from(table.tHead?.rows[0].cells ?? [], (cell) => cell.textContent.trim());
  if (names.length < 3) continue;
  table.classList.add("stacked");
  for (const row of table.tBodies[0]?.rows ?? []) {
    if (row.cells.length !== names.length) continue;
    names.forEach((name, at) => {
      row.cells[at].dataset.label = name;
      row.cells[at].classList.toggle("empty", !row.cells[at].textContent.trim());
    });
  }
}
