"use strict";
const ROWS_PER_PAGE = 100;
// With more columns than this, their headings stand upright.
const ROOMY_COLUMNS = 12;
const SIGNS = { passed: "✓", failed: "✕", known_failure: "!", skipped: "–" };
const MOVES = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };

const byId = (id) => document.getElementById(id);
const entries = JSON.parse(byId("data").textContent);
const byName = new Map(entries.map((entry) => [entry.name, entry]));
const [grid, dialog, search, backend, mode, state] =
  ["grid", "entry", "search", "backend", "mode", "status"].map(byId);
const modes = [...mode.options].slice(1).map((option) => option.value);
let columns = [];
let rows = [];

function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function chosenEntries() {
  const words = search.value.toLowerCase().split(/\s+/);
  // Mutants have a section of their own, and would each add an all but empty row.
  const wantsMutants = backend.value || state.value || search.value;
  return entries.filter((entry) => {
    entry.text ??= [entry.name, ...(entry.causes ?? [])].join(" ").toLowerCase();
    return (wantsMutants || entry.backend !== "mutant" || entry.status === "failed")
      && (!backend.value || entry.backend === backend.value)
      && (!mode.value || entry.mode === mode.value)
      && (!state.value || entry.status === state.value || (state.value === "allowed" && entry.allowed))
      && words.every((word) => entry.text.includes(word));
  });
}

function drawMatrix() {
  const chosen = chosenEntries();
  const [cases, backends] = [new Map(), new Map()];
  for (const entry of chosen) {
    if (!cases.has(entry.case)) cases.set(entry.case, { name: entry.case, cells: new Map(), fails: false });
    const row = cases.get(entry.case);
    row.cells.set(`${entry.backend} ${entry.mode}`, entry);
    row.fails ||= entry.status === "failed";
    backends.set(entry.backend, (backends.get(entry.backend) ?? new Set()).add(entry.mode));
  }
  rows = [...cases.values()].sort((a, b) => b.fails - a.fails || (a.name < b.name ? -1 : 1));
  columns = [];
  grid.replaceChildren();
  const head = add(grid, "thead");
  const [upper, lower] = [add(head, "tr"), add(head, "tr")];
  add(upper, "th", { rowSpan: 2, textContent: chosen.length ? "Case" : "No entry matches." });
  for (const [name, own] of backends) {
    add(upper, "th", { scope: "colgroup", colSpan: own.size, className: "edge", textContent: name });
    modes.filter((each) => own.has(each)).forEach((each, index) => {
      const className = index ? "" : "edge";
      add(add(lower, "th", { scope: "col", className }), "span", { textContent: each });
      columns.push({ key: `${name} ${each}`, className });
    });
  }
  grid.classList.toggle("wide", columns.length > ROOMY_COLUMNS);
  add(grid, "tbody");
  drawMoreRows();
  grid.querySelector("button")?.setAttribute("tabindex", 0);
  byId("count").value = `${chosen.length} of ${entries.length} entries`;
}

function drawMoreRows() {
  const body = grid.tBodies[0];
  for (const row of rows.slice(body.rows.length, body.rows.length + ROWS_PER_PAGE)) {
    const line = add(body, "tr");
    add(line, "th", { scope: "row", textContent: row.name });
    for (const { key, className } of columns) {
      const [cell, entry] = [add(line, "td", { className }), row.cells.get(key)];
      if (!entry) continue;
      const title = `${entry.name}: ${entry.status.replace("_", " ")}`;
      const textContent = entry.allowed && entry.status === "passed" ? "≈" : SIGNS[entry.status];
      const properties = { className: entry.status, tabIndex: -1, title, ariaLabel: title, textContent };
      add(cell, "button", properties).dataset.entry = entry.name;
    }
  }
  byId("more").hidden = body.rows.length === rows.length;
}

function openEntry(name) {
  const entry = byName.get(name);
  if (!entry) return;
  byId("entry-name").textContent = entry.name;
  byId("entry-status").textContent = entry.status.replace("_", " ");
  byId("entry-status").className = `pill ${entry.status}`;
  byId("entry-facts").textContent = entry.facts;
  byId("entry-rerun").querySelector("pre").textContent = entry.rerun;
  // The one place where markup is set. The report's writer has escaped all text in it.
  byId("entry-details").innerHTML = entry.details ?? "";
  const bars = [...dialog.querySelectorAll(".lane i")];
  for (const bar of bars.sort((a, b) => parseFloat(a.style.left) - parseFloat(b.style.left))) {
    add(dialog.querySelector(".calls ol"), "li", { textContent: bar.title, className: bar.className });
  }
  history.replaceState(null, "", `#${new URLSearchParams({ entry: name })}`);
  dialog.showModal();
}

function showOnly({ search: text = "", status = "" }) {
  [search.value, state.value, backend.value, mode.value] = [text, status, "", ""];
  drawMatrix();
  byId("matrix").scrollIntoView();
  grid.querySelector("button")?.focus({ preventScroll: true });
}

async function copy(button) {
  const text = button.closest("figure").querySelector("pre");
  getSelection().selectAllChildren(text);
  // A page that is served without TLS has no clipboard, and the selection is then all there is.
  await navigator.clipboard?.writeText(text.textContent);
}

// The matrix is one tab stop, and arrow keys move inside it.
grid.addEventListener("keydown", (event) => {
  const [move, cell] = [MOVES[event.key], event.target.closest("td")];
  if (!move || !cell) return;
  event.preventDefault();
  const lines = grid.tBodies[0].rows;
  let [row, column] = [cell.parentNode.sectionRowIndex, cell.cellIndex];
  for (;;) {
    [row, column] = [row + move[0], column + move[1]];
    if (row === lines.length) drawMoreRows();
    const next = lines[row]?.cells[column];
    if (!next) return;
    if (next.firstElementChild) return next.firstElementChild.focus();
  }
});
grid.addEventListener("focusin", ({ target }) => {
  grid.querySelector('[tabindex="0"]')?.setAttribute("tabindex", -1);
  target.tabIndex = 0;
});
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === search || dialog.open) return;
  event.preventDefault();
  search.focus();
});
document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (button?.dataset.entry) openEntry(button.dataset.entry);
  else if (button?.dataset.search || button?.dataset.status) showOnly(button.dataset);
  else if (button?.matches(".copy")) copy(button);
});
byId("theme").addEventListener("click", () => {
  const style = document.documentElement.style;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
});
byId("more").addEventListener("click", drawMoreRows);
dialog.addEventListener("close", () => history.replaceState(null, "", "#matrix"));
search.addEventListener("input", drawMatrix);
for (const select of [backend, mode, state]) select.addEventListener("change", drawMatrix);

for (const name of new Set(entries.map((entry) => entry.backend))) add(backend, "option", { textContent: name });
drawMatrix();
openEntry(new URLSearchParams(location.hash.slice(1)).get("entry"));
