// Which projections need a person, and which only wait for those.

const isBridge = (p) => p.store === "relay" || p.store === "ingester";
const lettersOf = (p) => p.parked + p.skipped;
const projectionNamed = (name) => app.projections.find((p) => p.name === name);
const upstreamsOf = (p) => app.projections.filter(({ name }) => p.upstreams.includes(name));
const downstreamsOf = (p) => app.projections.filter(({ upstreams }) => upstreams.includes(p.name));

// hasTrouble is true from the first error, which is before the projection counts as stalled.
function hasTrouble(p) {
  return !!p.error && !["halted", "stalled", "outdated"].includes(p.state);
}

// blockerOf returns the furthest upstream that keeps a projection from moving, if any.
function blockerOf(p) {
  if (!["stalled", "catching-up"].includes(p.state)) return undefined;
  const blocks = (upstream) => ["halted", "paused", "stalled", "stopped"].includes(upstream.state) && upstream.store !== "table";
  return upstreamsOf(p).filter(blocks).sort((a, b) => a.upstreams.length - b.upstreams.length)[0];
}

// A downstream keeps a copy of each of its upstreams' letters.
function ownLettersOf(p) {
  const further = upstreamsOf(p).filter((upstream) => upstream.upstreams.length < p.upstreams.length);
  return Math.max(0, lettersOf(p) - further.reduce((sum, upstream) => sum + ownLettersOf(upstream), 0));
}

// Each kind of fault, the worst first, as [state, what it says of a projection that has it].
const faultKinds = [
  ["halted", (p) => p.state === "halted" && "has halted"],
  ["stalled", (p) => p.state === "stalled" && !blockerOf(p) && "has stalled"],
  ["outdated", (p) => p.state === "outdated" && "is outdated"],
  ["stalled", (p) => hasTrouble(p) && !blockerOf(p) && "is in trouble"],
  ["halted", (p) => p.rebuild?.error && "has a halted rebuild"],
  ["paused", (p) => p.state === "paused" && "is paused"],
  ["stopped", (p) => p.state === "stopped" && "is stopped"],
  ["parked", (p) => ownLettersOf(p) > 0 && `has ${plural(ownLettersOf(p), "dead letter")}`],
  ["parked", (p) => p.erasure && "owes an erasure"],
];

// faults returns the worst of each projection, as { p, state, words, held }. held are the downstreams that wait for it.
function faults() {
  const found = [], upstreamsFirst = app.projections.toSorted((a, b) => a.upstreams.length - b.upstreams.length);
  for (const [state, describe] of faultKinds) {
    for (const p of upstreamsFirst) {
      const words = describe(p);
      if (words && !found.some((fault) => fault.p === p)) found.push({ p, state, words, held: downstreamsOf(p).filter((other) => blockerOf(other) === p) });
    }
  }
  return found;
}
