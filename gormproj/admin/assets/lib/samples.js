// What the page has seen of each projection since it was opened, and its plots over time.

const samples = new Map(); // by name
const shortestSpan = 30_000, longestSpan = 300_000;

// Throughput is how fast the position moves, so it counts the work of every process. After a gap it is not known.
function sample(p, at, afterGap) {
  const past = samplesOf(p).filter((s) => at - s.at < longestSpan), last = past.at(-1);
  if (last && at - last.at < interval / 2) return;
  const follows = Boolean(last) && !afterGap && at - last.at < 15_000;
  const rate = follows ? (1000 * Math.max(0, p.position - last.position)) / (at - last.at) : undefined;
  samples.set(p.name, [...past, { at, follows, rate, position: p.position, lag: p.lag, rebuild: p.rebuild }]);
}

function samplesOf(p) {
  return samples.get(p.name) ?? [];
}

function spanOf(points) {
  return Math.min(longestSpan, Math.max(shortestSpan, Date.now() - (points[0]?.at ?? Infinity)));
}

// plot draws one measure against time, with the present on the right, on a scale from 0 to its peak. A line ends where the page had no answer.
function plot(points, measure, label) {
  const now = Date.now(), span = spanOf(points), peak = peakOf(points, measure), lines = [];
  for (const point of points) {
    if (!point.follows || lines.length === 0) lines.push([]);
    if (point[measure] !== undefined) lines.at(-1).push([100 - (100 * (now - point.at)) / span, 29 - (27 * point[measure]) / Math.max(1, peak)]);
  }
  const text = (line) => line.map((xy) => xy.map((n) => n.toFixed(2))).join(" ");
  return svg("svg", { class: "plot", viewBox: "0 0 100 30", preserveAspectRatio: "none", role: "img", "aria-label": `${label}, over the last ${duration(span / 1000)}` },
    lines.filter((line) => line.length > 1).map((line) =>
      [svg("polygon", { points: text([[line[0][0], 30], ...line, [line.at(-1)[0], 30]]) }), svg("polyline", { points: text(line) })]));
}

function peakOf(points, measure) {
  return Math.max(0, ...points.map((point) => point[measure] ?? 0));
}
