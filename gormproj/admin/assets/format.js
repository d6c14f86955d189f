
const stateNames = { live: "Live", "catching-up": "Catching up", paused: "Paused", stopped: "Stopped", outdated: "Outdated", stalled: "Stalled", halted: "Halted" };

const count = (n) => Math.round(n).toLocaleString("en");
const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;
const moment = (time) => time.replace("T", " ").replace(/(\.\d+)?Z$/, " UTC");
const pretty = (value) => JSON.stringify(value, null, 2);
const percent = (rebuild) => Math.min(100, Math.floor((100 * rebuild.position) / Math.max(1, rebuild.target)));
const link = (place) => `#${new URLSearchParams(Object.entries(place).filter(([, value]) => value !== undefined))}`;
const linkTo = (name) => link({ projection: name });
const names = (projections) => projections.map(({ name }) => name).join(", ");
const clock = (time) => new Date(time).toLocaleTimeString();
const badge = (state, text = stateNames[state] ?? state) => h("span", { class: "badge", "data-state": state }, text);

function duration(seconds) {
  if (seconds < 10) return `${seconds.toFixed(1)} s`;
  const units = [[86400, "d"], [3600, "h"], [60, "min"], [1, "s"]];
  const first = units.findIndex(([size]) => seconds >= size);
  return units.slice(first, first + 2)
    .map(([size, unit], i) => `${Math.floor((i ? seconds % units[first][0] : seconds) / size)} ${unit}`).join(" ");
}

// plot draws the latest values, newest on the right, on a scale from 0 to their peak.
function plot(values, label) {
  const peak = Math.max(1, ...values), step = 100 / Math.max(15, values.length - 1);
  const x = (i) => (100 - (values.length - 1 - i) * step).toFixed(2);
  const line = values.map((value, i) => `${x(i)},${(29 - (27 * value) / peak).toFixed(2)}`).join(" ");
  return svg("svg", { class: "plot", viewBox: "0 0 100 30", preserveAspectRatio: "none", role: "img", "aria-label": label },
    values.length > 1 && [svg("polygon", { points: `${x(0)},30 ${line} 100,30` }), svg("polyline", { points: line })]);
}
