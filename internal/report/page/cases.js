const pageSize = 100;
const maxMarks = 12;
const maxRepeatedLength = 200;
const variants = data.variants ?? [];
const cases = (data.cases ?? []).map((one) => ({ ...one, cells: one.cells.map((cell) => cell ?? []) }));

const has = (cell, verdict) => cell.some((trial) => trial.verdict === verdict);
const counted = (cell) => cell.filter((trial) => !trial.confirmation);
const passesOf = (cell) => counted(cell).filter((trial) => trial.verdict === PASSED).length;

const filters = {
  All: () => true,
  Broke: (one) => one.changes?.includes("broke"),
  Dropped: (one) => one.changes?.includes("dropped"),
  Fixed: (one) => one.changes?.includes("fixed"),
  Failed: (one) => one.cells.some((cell) => has(cell, FAILED)),
  Errors: (one) => one.cells.some((cell) => has(cell, ERRORED)),
  Flaky: (one) => one.cells.some((cell) => has(cell, PASSED) && has(cell, FAILED)),
  "Variants differ": (one) => new Set(one.cells.filter((cell) => cell.length).map((cell) => passesOf(cell) / counted(cell).length)).size > 1,
};

const view = { filter: "All", shown: cases, page: 0, open: 0, column: 0 };

function searchText(one) {
  const texts = one.cells.flat().flatMap(({ details = {} }) => [
    details.description, details.answer, details.reason, details.errors,
    (details.grades ?? []).map((grade) => [grade.label, grade.expected, grade.observed, grade.message]),
  ]);
  return (one.text ??= [one.id, texts].flat(Infinity).join("\n").toLowerCase());
}

function select() {
  const query = byId("search").value.trim().toLowerCase();
  view.shown = cases.filter((one) => filters[view.filter](one) && (!query || searchText(one).includes(query)));
  for (const button of byId("filters").children) button.setAttribute("aria-pressed", button.value === view.filter);
  showPage(0);
}

// With one variant there is room to say what went wrong.
function hint(cell) {
  const details = cell.find((trial) => trial.verdict !== PASSED)?.details;
  const grade = details?.grades?.find(({ verdict }) => verdict !== PASSED);
  return variants.length === 1 && (details?.errors?.[0] ?? (grade && `${grade.label}: ${grade.message || grade.observed || ""}`));
}

function gridCell(one, cell, index, column) {
  const tally = `${passesOf(cell)}/${counted(cell).length}`;
  const marks = cell.length > maxMarks
    ? [PASSED, FAILED, ERRORED].filter((verdict) => has(cell, verdict)).map((verdict) => mark(verdict))
    : cell.map((trial) => mark(trial.verdict, trial.confirmation ? "confirming" : ""));
  const label = `${one.id}, ${nameOf(variants[column])}: ${passesOf(cell)} of ${counted(cell).length} passed`;
  return h("td", {}, h("button", { type: "button", tabindex: -1, "aria-label": label, click: () => openCase(index, column) },
    marks, counted(cell).length !== 1 && h("span", { class: "muted" }, cell.length ? tally : "not run"), hint(cell) && h("span", { class: "muted" }, hint(cell))));
}

function showPage(page) {
  const first = page * pageSize;
  const rows = view.shown.slice(first, first + pageSize);
  view.page = page;
  byId("grid").replaceChildren(
    h("thead", {}, h("tr", {}, h("th", { scope: "col" }, "case"), variants.map((variant) => h("th", { scope: "col" }, nameOf(variant))))),
    h("tbody", {}, rows.map((one, i) => h("tr", {},
      h("th", { scope: "row" }, one.id, one.changes?.map(tag)),
      one.cells.map((cell, column) => gridCell(one, cell, first + i, column))))));
  byId("grid").querySelector("button")?.setAttribute("tabindex", 0);
  byId("count").textContent = rows.length ? `${count(first + 1)}–${count(first + rows.length)} of ${count(view.shown.length)}` : "No case matches.";
  byId("previous").disabled = page === 0;
  byId("next").disabled = first + pageSize >= view.shown.length;
}

// The grid is one stop for Tab, and arrows move within it and across pages.
function focusCell(index, column) {
  if (!view.shown[index] || !variants[column]) return;
  if (Math.floor(index / pageSize) !== view.page) showPage(Math.floor(index / pageSize));
  const button = byId("grid").tBodies[0].rows[index % pageSize].cells[column + 1].firstChild;
  byId("grid").querySelector('[tabindex="0"]').tabIndex = -1;
  button.tabIndex = 0;
  button.focus();
}

// Each step is in cases and in variants.
const arrowSteps = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
const gridSteps = { ...arrowSteps, PageUp: [-20, 0], PageDown: [20, 0], Home: [-Infinity, 0], End: [Infinity, 0] };

function move(event, steps, index, column, go) {
  const step = steps[event.key];
  if (!step || event.altKey) return;
  event.preventDefault();
  go(clamp(index + step[0], 0, view.shown.length - 1), clamp(column + step[1], 0, variants.length - 1));
}

function moveInGrid(event) {
  const cell = event.target.closest("td");
  if (cell) move(event, gridSteps, view.page * pageSize + cell.parentNode.sectionRowIndex, cell.cellIndex - 1, focusCell);
}

function trialView({ details, millis, confirmation }) {
  const facts = [confirmation && "confirming rerun", duration(millis), details?.tokens != null && `${count(details.tokens)} tokens`, details?.reason];
  const repeatsLongAnswer = (text) => text.length > maxRepeatedLength && text === JSON.stringify(details.answer);
  const side = (name, text) => text && [
    h("dt", {}, name),
    h("dd", {}, name === "observed" && repeatsLongAnswer(text) ? h("i", { class: "muted" }, "(the whole answer, shown above)") : h("pre", {}, text)),
  ];
  return h("article", {},
    h("p", { class: "muted" }, facts.filter(Boolean).join(" · ")),
    !details && h("p", {}, "This run is too large for every trial's details; the records have them."),
    details?.answer != null && [h("h4", {}, "answer"), h("pre", {}, details.answer || "(empty)")],
    details?.errors?.map((error) => h("p", {}, mark(ERRORED), " ", error)),
    details?.grades?.map((grade) => [
      h("h4", {}, mark(grade.verdict), grade.label),
      grade.message && h("p", {}, grade.message),
      h("dl", {}, side("expected", grade.expected), side("observed", grade.observed)),
    ]));
}

// A variant opens on its first trial that did not pass.
function sideView(cell, column) {
  const body = h("div", {}, "Not run.");
  const choose = (chosen) => {
    buttons.forEach((button, i) => button.setAttribute("aria-pressed", i === chosen));
    body.replaceChildren(trialView(cell[chosen]));
  };
  const buttons = cell.map((trial, i) => h("button", { type: "button", click: () => choose(i) }, mark(trial.verdict), String(trial.repeat)));
  if (cell.length) choose(Math.max(0, cell.findIndex((trial) => trial.verdict !== PASSED)));
  const variant = variants[column];
  return h("section", { class: series(variant.series), "aria-current": variants.length > 1 && column === view.column },
    variants.length > 1 && h("h3", {}, variant.name),
    cell.length > 1 && h("div", { class: "repeats", role: "group", "aria-label": "Repeats" }, buttons), body);
}

function openCase(index, column) {
  const one = view.shown[index];
  if (!one) return;
  Object.assign(view, { open: index, column });
  byId("detail-title").textContent = one.id;
  byId("description").textContent = one.cells.flat().find((trial) => trial.details?.description)?.details.description ?? "";
  byId("sides").replaceChildren(...one.cells.map(sideView));
  if (!byId("detail").open) byId("detail").showModal();
  byId("detail").scrollTop = 0;
  byId("sides").children[column].scrollIntoView({ block: "nearest" });
}

function showCases() {
  for (const [name, filter] of Object.entries(filters)) {
    const matches = cases.filter(filter).length;
    const click = () => {
      view.filter = name;
      select();
    };
    if (matches || name === "All") byId("filters").append(h("button", { type: "button", value: name, click }, name, h("span", { class: "muted" }, count(matches))));
  }
  byId("search").oninput = select;
  byId("search").onkeydown = (event) => {
    if (event.key !== "Enter" && event.key !== "ArrowDown" || event.isComposing) return;
    event.preventDefault();
    focusCell(0, 0);
  };
  byId("legend").append(...data.looks.flatMap(({ word }, verdict) => [mark(verdict), ` ${word}`]));
  byId("previous").onclick = () => showPage(view.page - 1);
  byId("next").onclick = () => showPage(view.page + 1);
  byId("grid").onkeydown = moveInGrid;
  byId("case-before").onclick = () => openCase(view.open - 1, view.column);
  byId("case-after").onclick = () => openCase(view.open + 1, view.column);
  byId("close").onclick = () => byId("detail").close();
  byId("detail").onclose = () => focusCell(view.open, view.column);
  document.onkeydown = (event) => {
    if (byId("detail").open) return move(event, arrowSteps, view.open, view.column, openCase);
    if (event.key !== "/" || event.target === byId("search")) return;
    event.preventDefault();
    byId("search").focus();
  };
  select();
}
