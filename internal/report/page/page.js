function show(id, ...children) {
  byId(id).append(...children);
  byId(id).hidden = !children.length;
}

const checkView = (check) => h("li", {}, mark(check.verdict), h("span", {}, h("strong", {}, `${check.kind} ${check.name}`), " ", check.message));

function tableView([heading, ...rows]) {
  return h("table", {},
    h("thead", {}, h("tr", {}, heading.map((name) => h("th", { scope: "col" }, name)))),
    h("tbody", {}, rows.map(([name, ...cells]) => h("tr", {}, h("th", { scope: "row" }, name), cells.map((cell) => h("td", {}, cell))))));
}

// The table's columns that need a word, by their headings.
const terms = [
  [/^errors$/, () => "trials that could not be measured; they count as not passed"],
  [/^flaky$/, () => "cases that both passed and failed"],
  [/^pass@(\d+)$/, (k) => `the chance that at least one of ${k} tries of a case passes`],
  [/^pass\^(\d+)$/, (k) => `that all ${k} pass`],
  [/^cost/, () => "~ marks an estimate from the suite's prices"],
  [/^p(\d+)$/, (share) => `the time within which ${share}% of trials ended`],
];

const termsView = (heading) => h("p", { class: "muted terms" }, heading.flatMap((name) =>
  terms.filter(([pattern]) => pattern.test(name)).map(([pattern, meaning]) => h("span", {}, h("strong", {}, name), `: ${meaning(name.match(pattern)[1])}. `))));

function pairView(pair) {
  return h("div", { class: "card" },
    h("h2", {}, pair.title, " ", pair.doubtful ? h("span", { class: "tag error" }, `${pair.verdict}, with errors`) : tag(pair.verdict)),
    pair.changes?.map((change) => h("p", {}, tag(change.what), " ", change.cases)),
    h("p", {}, pair.sentence.replace(`${pair.verdict}, `, "")),
    pair.notes?.map((note) => h("p", { class: "muted" }, note)));
}

function pairsView(pairs) {
  const cards = (folded) => pairs.filter((pair) => pair.folded === folded).map(pairView);
  const [shown, more] = [cards(false), cards(true)];
  return [
    shown.length && h("div", { class: "cards" }, shown),
    more.length && h("details", {}, h("summary", {}, `More comparisons between variants (${count(more.length)})`), h("div", { class: "cards" }, more)),
  ].filter(Boolean);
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
show("lead", ...data.lead.map((text) => h("p", {}, text)));
show("caveats", ...(data.caveats ?? []).map((text) => h("p", {}, text)));
show("checks", ...(data.checks ?? []).map(checkView));
show("plots", ...plots(data.rates ?? []));
show("variants", ...(data.table ? [tableView(data.table), termsView(data.table[0])] : []));
show("pairs", ...pairsView(data.pairs ?? []));
showCases();
