const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

// Indexed by verdict.
const verdicts = [
  { tone: "pass", sign: "✓", word: "passed" },
  { tone: "fail", sign: "✕", word: "wrong" },
  { tone: "error", sign: "!", word: "not measured" },
];

// A child that is a string becomes a text node, never markup.
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  node.append(...children.flat(Infinity).filter(Boolean));
  return node;
}

const h = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) => fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function mark(verdict, more = "") {
  const { tone, sign, word } = verdicts[verdict];
  return h("span", { class: `mark ${tone} ${more}`, role: "img", "aria-label": word }, sign);
}

const series = (index) => `series-${index % 6}`;
const nameOf = (variant) => variant.name || "result";
const clip = (text, length) => (text.length > length ? `${text.slice(0, length - 1)}…` : text);
const count = (number) => number.toLocaleString("en");
const significant = (number) => number.toLocaleString("en", { maximumSignificantDigits: 3 });
const duration = (millis) => (millis < 1000 ? `${significant(millis)} ms` : `${significant(millis / 1000)} s`);

// Only all and nothing round to 100% and 0%.
function percent(rate) {
  const shown = rate > 0 && rate < 1 ? Math.min(Math.max(rate, 0.001), 0.999) : rate;
  return `${+(100 * shown).toFixed(1)}%`;
}
