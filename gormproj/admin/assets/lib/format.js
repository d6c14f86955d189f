// Values as text.

const count = (n) => Math.round(n).toLocaleString("en");
const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;
const moment = (time) => time.replace("T", " ").replace(/(\.\d+)?Z$/, " UTC");
const clock = (time) => new Date(time).toLocaleTimeString();
const percent = (done, all) => Math.min(100, Math.floor((100 * done) / Math.max(1, all)));
const names = (projections) => projections.map(({ name }) => name).join(", ");
const shorten = (text, most) => (text.length > most ? `${text.slice(0, most)}…` : text);

// A key that is empty, or has spaces around it, would look like another.
const keyText = (label) => (label !== "" && label === label.trim() ? label : JSON.stringify(label));

function duration(seconds) {
  if (seconds < 10) return `${seconds.toFixed(1)} s`;
  const units = [[86400, "d"], [3600, "h"], [60, "min"], [1, "s"]];
  const first = units.findIndex(([size]) => seconds >= size);
  return units.slice(first, first + 2)
    .map(([size, unit], i) => `${Math.floor((i ? seconds % units[first][0] : seconds) / size)} ${unit}`).join(" ");
}

// A payload may have megabytes, and is shown again every second.
function cachedJSON(indent) {
  const texts = new WeakMap();
  return (value) => {
    if (typeof value !== "object" || value === null) return JSON.stringify(value ?? null);
    if (!texts.has(value)) texts.set(value, JSON.stringify(value, null, indent));
    return texts.get(value);
  };
}

const pretty = cachedJSON(2), compact = cachedJSON(0);
