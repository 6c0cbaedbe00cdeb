const plotHeight = 190;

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

const rateTicks = [0, 0.25, 0.5, 0.75, 1];

function intervalPlot(variants, width) {
  const rowHeight = variants.length === 1 ? 40 : Math.max(34, (plotHeight - 20) / variants.length);
  const bottom = rowHeight * variants.length;
  const x = scale(0, 1, 8, width - 16);
  return figure("Pass rate", "with its 95% interval", width, bottom + 20, [
    rateTicks.map((tick) => [
      svg("line", { class: "rule", x1: x(tick), x2: x(tick), y1: 0, y2: bottom }),
      svg("text", { x: x(tick), y: bottom + 15, "text-anchor": "middle" }, percent(tick)),
    ]),
    variants.map((variant, i) => {
      const y = rowHeight * (i + 0.5) + 8;
      const anchor = variant.passRate > 0.75 ? "end" : variant.passRate < 0.25 ? "start" : "middle";
      return svg("g", { class: series(i) },
        svg("line", { class: "range", x1: x(variant.interval[0]), x2: x(variant.interval[1]), y1: y, y2: y }),
        svg("circle", { cx: x(variant.passRate), cy: y, r: 5.5 }),
        svg("text", { class: "name", x: x(variant.passRate), y: y - 11, "text-anchor": anchor }, `${clip(variant.name, 24)} ${percent(variant.passRate)}`));
    }),
  ]);
}

function tradeOffPlot(variants, width, { title, unit, costOf, format }) {
  const points = variants.map((variant, i) => ({ variant, i, cost: costOf(variant) })).filter(({ cost }) => cost != null);
  const ticks = ticksUpTo(Math.max(...points.map(({ cost }) => cost)));
  const x = scale(0, ticks.at(-1), 48, width - 24);
  const y = scale(0, 1, plotHeight - 20, 8);
  const missing = variants.filter((variant) => costOf(variant) == null).map(nameOf);

  // From the top down, a name moves below one that it would cover.
  const placed = [];
  for (const point of points.toSorted((a, b) => b.variant.passRate - a.variant.passRate)) {
    point.labelY = y(point.variant.passRate) + 4;
    for (const other of placed) {
      if (Math.abs(x(other.cost) - x(point.cost)) < 90) point.labelY = Math.max(point.labelY, other.labelY + 13);
    }
    placed.push(point);
  }
  return figure(title, unit + (missing.length ? `; not measured for ${clip(missing.join(", "), 40)}` : ""), width, plotHeight, [
    rateTicks.map((tick) => [
      svg("line", { class: "rule", x1: 38, x2: width - 8, y1: y(tick), y2: y(tick) }),
      svg("text", { x: 32, y: y(tick) + 4, "text-anchor": "end" }, percent(tick)),
    ]),
    ticks.map((tick) => svg("text", { x: x(tick), y: plotHeight - 4, "text-anchor": "middle" }, format(tick))),
    points.map(({ variant, i, cost, labelY }) => {
      const side = x(cost) > width * 0.65 ? -1 : 1;
      return svg("g", { class: series(i) },
        svg("title", {}, `${nameOf(variant)}: ${percent(variant.passRate)} at ${format(cost)}`),
        svg("line", { class: "range", x1: x(cost), x2: x(cost), y1: y(variant.interval[0]), y2: y(variant.interval[1]) }),
        svg("circle", { cx: x(cost), cy: y(variant.passRate), r: 5.5 }),
        svg("text", { class: "name", x: x(cost) + 10 * side, y: labelY, "text-anchor": side > 0 ? "start" : "end" }, clip(variant.name, 18)));
    }),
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
