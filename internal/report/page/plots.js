const plotHeight = (variants) => Math.max(190, 34 * variants.length + 20);

function figure(title, subtitle, width, height, shapes) {
  return h("figure", { class: "card" },
    h("figcaption", {}, title, h("small", {}, subtitle)),
    svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `${title}; the table below has the figures` }, shapes));
}

const scale = (from, to, start, end) => (value) => start + ((value - from) / (to - from)) * (end - start);

// Round ticks from zero to just past the largest value.
function ticksUpTo(largest) {
  const rough = (largest || 1) / 3;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  return Array.from({ length: Math.floor(largest / step) + 2 }, (_, i) => i * step);
}

// Values that span more than a factor of ten get a logarithmic axis, on which the small ones stay apart.
function axisFor(values, start, end) {
  const [least, most] = [Math.min(...values), Math.max(...values)];
  if (least <= 0 || most <= 10 * least || values.length < 3) {
    const ticks = ticksUpTo(most);
    return { ticks, x: scale(0, ticks.at(-1), start, end) };
  }
  const [from, to] = [Math.floor(Math.log10(least)), Math.ceil(Math.log10(most))];
  const step = Math.ceil((to - from) / 4);
  const place = scale(from, to, start, end);
  const ticks = Array.from({ length: Math.floor((to - from) / step) + 1 }, (_, i) => 10 ** (from + i * step));
  return { ticks, x: (value) => place(Math.log10(value)), logarithmic: true };
}

const rateTicks = [0, 0.25, 0.5, 0.75, 1];

const ruler = Object.assign(document.createElement("canvas").getContext("2d"), { font: "600 12px system-ui, sans-serif" });
const textWidth = (text) => ruler.measureText(text).width;
const lineHeight = 15;
const overlap = (a, b) => a.left < b.right && b.left < a.right && Math.abs(a.y - b.y) < lineHeight;

// Gives each point the nearest box for its name that covers no point and no other name.
function placeNames(points, bounds) {
  const taken = points.map(({ x, y }) => ({ left: x - 7, right: x + 7, y }));
  for (const point of points.toSorted((a, b) => a.y - b.y)) {
    const width = textWidth(point.name);
    const boxes = [];
    for (let y = bounds.top + ((point.y - bounds.top) % lineHeight); y <= bounds.bottom; y += lineHeight) {
      for (const wanted of [point.x + 10, point.x - 10 - width, point.x + 30, point.x - 30 - width]) {
        const left = clamp(wanted, bounds.left, bounds.right - width);
        const x = clamp(point.x, left - 2, left + width + 2);
        boxes.push({ left, right: left + width, x, y, distance: Math.hypot(Math.max(8, Math.abs(x - point.x)), Math.round(y - point.y)) });
      }
    }
    boxes.sort((a, b) => Math.round(a.distance) - Math.round(b.distance));
    point.box = boxes.find((box) => !taken.some((other) => overlap(box, other))) ?? boxes[0];
    taken.push(point.box);
  }
}

function intervalPlot(variants, width) {
  const rowHeight = variants.length === 1 ? 40 : (plotHeight(variants) - 20) / variants.length;
  const bottom = rowHeight * variants.length;
  const x = scale(0, 1, 8, width - 16);
  const names = shortNames(variants.map(({ name }) => name), 30);
  return figure("Pass rate", "with its 95% interval", width, bottom + 20, [
    rateTicks.map((tick) => [
      svg("line", { class: "rule", x1: x(tick), x2: x(tick), y1: 0, y2: bottom }),
      svg("text", { x: x(tick), y: bottom + 15, "text-anchor": "middle" }, percent(tick)),
    ]),
    variants.map((variant, i) => {
      const y = rowHeight * (i + 0.5) + 8;
      const label = `${names[i]} ${percent(variant.passRate)}`.trim();
      return svg("g", { class: series(i) },
        svg("line", { class: "range", x1: x(variant.interval[0]), x2: x(variant.interval[1]), y1: y, y2: y }),
        svg("circle", { cx: x(variant.passRate), cy: y, r: 5.5 }),
        svg("text", { class: "name", x: clamp(x(variant.passRate) - textWidth(label) / 2, 0, width - textWidth(label)), y: y - 11 }, label));
    }),
  ]);
}

function tradeOffPlot(variants, width, { title, unit, costOf, format }) {
  const height = plotHeight(variants);
  const names = shortNames(variants.map(({ name }) => name), 18);
  const measured = variants.map((variant, i) => ({ variant, i, name: names[i], cost: costOf(variant) })).filter(({ cost }) => cost != null);
  const { ticks, x, logarithmic } = axisFor(measured.map(({ cost }) => cost), 48, width - 24);
  const floor = Math.min(0.75, rateTicks.findLast((tick) => measured.every(({ variant }) => variant.interval[0] >= tick)));
  const y = scale(floor, 1, height - 24, 8);
  const points = measured.map((point) => ({ ...point, x: x(point.cost), y: y(point.variant.passRate) }));
  placeNames(points, { left: 40, right: width, top: 0, bottom: height - 23 });

  const missing = names.filter((_, i) => costOf(variants[i]) == null);
  const subtitle = [unit, logarithmic && "log scale", missing.length && `not measured for ${missing.length > 2 ? `${missing.length} variants` : missing.join(", ")}`];
  return figure(title, subtitle.filter(Boolean).join("; "), width, height, [
    rateTicks.filter((tick) => tick >= floor).map((tick) => [
      svg("line", { class: "rule", x1: 38, x2: width - 8, y1: y(tick), y2: y(tick) }),
      svg("text", { x: 32, y: y(tick) + 4, "text-anchor": "end" }, percent(tick)),
    ]),
    ticks.map((tick) => svg("text", { x: x(tick), y: height - 4, "text-anchor": "middle" }, format(tick))),
    points.map(({ variant, i, box, ...at }) => svg("g", { class: series(i) },
      svg("line", { class: "range", x1: at.x, x2: at.x, y1: y(variant.interval[0]), y2: y(variant.interval[1]) }),
      box.distance > 10 && svg("line", { class: "leader", x1: at.x, y1: at.y, x2: box.x, y2: box.y }))),
    points.map(({ variant, i, name, cost, box, ...at }) => svg("g", { class: series(i) },
      svg("title", {}, `${nameOf(variant)}: ${percent(variant.passRate)} at ${format(cost)}`),
      svg("circle", { cx: at.x, cy: at.y, r: 5.5 }),
      svg("text", { class: "name", x: box.left, y: box.y + 4 }, name))),
  ]);
}

function plots(variants) {
  if (!variants.length) return [];
  const estimated = variants.some((variant) => variant.dollarsEstimated) ? ", estimated" : "";
  const measured = (axis) => variants.length > 1 && variants.some((variant) => axis.costOf(variant) != null);
  const cost = [
    { title: "Quality against cost", unit: `cost of 1,000 trials${estimated}`, costOf: (v) => v.dollars && 1000 * v.dollars.mean, format: (d) => `$${significant(d)}` },
    { title: "Quality against tokens", unit: "tokens a trial", costOf: (v) => v.tokens?.mean, format: significant },
  ].find(measured);
  const latency = [{ title: "Quality against latency", unit: "median duration", costOf: (v) => v.p50Millis, format: duration }].find(measured);
  const axes = [cost, latency].filter(Boolean);
  // Drawn for the room that each will have, so that the text keeps its size.
  const room = document.querySelector("main").clientWidth;
  const width = Math.max(300, room / Math.max(1, Math.min(1 + axes.length, Math.floor(room / 336))) - 46);
  return [intervalPlot(variants, width), ...axes.map((axis) => tradeOffPlot(variants, width, axis))];
}
