function show(id, ...children) {
  byId(id).append(...children);
  byId(id).hidden = !children.length;
}

const checkView = (check) => h("li", {}, mark(check.verdict), h("span", {}, h("b", {}, `${check.kind} ${check.name}`), " ", check.message));

function tableView([heading, ...rows]) {
  return h("table", {},
    h("thead", {}, h("tr", {}, heading.map((name) => h("th", { scope: "col" }, name)))),
    h("tbody", {}, rows.map(([name, ...cells]) => h("tr", {}, h("th", { scope: "row" }, name), cells.map((cell) => h("td", {}, cell))))));
}

function pairView(pair) {
  const maxListed = 6;
  const some = (ids) => ids.slice(0, maxListed).join(", ") + (ids.length > maxListed ? ` and ${count(ids.length - maxListed)} more` : "");
  return h("div", { class: "card" },
    h("h2", {}, pair.title, " ", h("span", { class: `tag ${pair.verdict}` }, pair.verdict)),
    h("p", {}, pair.sentence.replace(`${pair.verdict}, `, "")),
    pair.changes?.map((change) => h("p", {}, h("span", { class: `tag ${change.what}` }, change.what), " ", some(change.cases))),
    pair.notes?.map((note) => h("p", { class: "muted" }, note)));
}

const isDark = () => (document.documentElement.dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light")) === "dark";
const nameTheme = () => (byId("theme").textContent = isDark() ? "Light" : "Dark");
byId("theme").onclick = () => {
  document.documentElement.dataset.theme = isDark() ? "light" : "dark";
  nameTheme();
};
nameTheme();

if (cases.length) byId("started").textContent = new Date(data.startedAt).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
if (data.gated) byId("checks").before(byId("pairs"));
show("leader", ...[data.leader].filter(Boolean));
show("note", ...[data.note].filter(Boolean));
show("checks", ...(data.checks ?? []).map(checkView));
show("plots", ...plots(data.rates ?? []));
show("variants", ...(data.table ? [tableView(data.table)] : []));
show("pairs", ...(data.pairs ?? []).map(pairView));
showCases();
