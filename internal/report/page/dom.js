const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

const [PASSED, FAILED, ERRORED] = ["passed", "failed", "error"].map((word) => data.looks.findIndex((look) => look.word === word));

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
  const { sign, word } = data.looks[verdict];
  return h("span", { class: `mark ${word} ${more}`, role: "img", "aria-label": word }, sign);
}

const tag = (word) => h("span", { class: `tag ${word}` }, word);
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
const series = (index) => `series-${index % 12}`;
const nameOf = (variant) => variant.name || "result";
const count = (number) => number.toLocaleString("en");
const significant = (number) => number.toLocaleString("en", { maximumSignificantDigits: 3 });
const duration = (millis) => (millis < 1000 ? `${significant(millis)} ms` : `${significant(millis / 1000)} s`);

// Names often differ only at their ends, so the middle goes.
function clip(text, length) {
  const letters = [...text];
  const half = Math.floor(length / 2);
  return letters.length > length ? `${letters.slice(0, half).join("")}…${letters.slice(1 - half).join("")}` : text;
}

// As short as the names can be, from a length up, and still differ.
function shortNames(names, length) {
  const clipped = names.map((name) => clip(name, length));
  return new Set(clipped).size < new Set(names).size ? shortNames(names, length + 2) : clipped;
}

// Only all and nothing round to 100% and 0%.
function percent(rate) {
  const shown = rate > 0 && rate < 1 ? clamp(rate, 0.001, 0.999) : rate;
  return `${+(100 * shown).toFixed(1)}%`;
}
