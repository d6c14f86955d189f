
// problems counts what needs a person, the worst first, as [count, state, words].
function problems(projections) {
  const having = (test) => projections.filter(test).length, inState = (state) => having((p) => p.state === state);
  const rebuilds = having((p) => p.rebuild?.error), letters = projections.reduce((sum, p) => sum + p.parked + p.skipped, 0);
  return [
    [inState("halted"), "halted", "halted"],
    [inState("stalled"), "stalled", "stalled"],
    [inState("outdated"), "outdated", "outdated"],
    [having(hasTrouble), "stalled", "in trouble"],
    [rebuilds, "halted", rebuilds === 1 ? "rebuild halted" : "rebuilds halted"],
    [inState("stopped"), "stopped", "stopped"],
    [inState("paused"), "paused", "paused"],
    [letters, "parked", letters === 1 ? "dead letter" : "dead letters"],
  ].filter(([number]) => number > 0);
}

// hasTrouble is true from the first error, which is before the projection counts as stalled.
function hasTrouble(p) {
  return !!p.error && !["halted", "stalled", "outdated"].includes(p.state);
}

function headerView({ projections, mayAct, trouble }) {
  const running = projections.filter((p) => (p.state === "live" || p.state === "catching-up") && !p.error).length;
  return [
    h("h1", {}, "Projections"),
    h("p", { class: "tally" },
      problems(projections).map(([number, state, words]) => badge(state, `${count(number)} ${words}`)),
      running > 0 && badge("live", `${running} running`)),
    h("p", { class: "muted" }, mayAct === false && "Read only · ", trouble ? "Not updating" : "Updates every second"),
  ];
}

function stateBadge(p) {
  return hasTrouble(p) && p.state === "catching-up" ? badge("stalled", "In trouble") : badge(p.state);
}

function listView({ projections, selected, history, oneTenant }) {
  if (projections.length === 0) return h("p", { class: "empty" }, "No projections are registered here, or known to the database.");
  return h("table", {},
    h("thead", {}, h("tr", {}, ["Projection", "State", "Lag", !oneTenant && "Events a second"].map((title) => title && h("th", { scope: "col" }, title)))),
    h("tbody", {}, projections.map((p) => rowView(p, p.name === selected, !oneTenant && history.get(p.name).rates))));
}

function rowView(p, selected, rates) {
  const notes = [
    p.rebuild && (p.rebuild.error ? "rebuild halted" : `rebuilding ${percent(p.rebuild)}%`),
    p.parked > 0 && `${count(p.parked)} parked`,
    p.skipped > 0 && `${count(p.skipped)} skipped`,
    p.error?.slice(0, 80),
  ];
  return h("tr", { "data-key": p.name },
    h("th", { scope: "row" },
      h("a", { href: linkTo(p.name), "aria-current": selected, onclick: revealDetail }, p.name),
      h("small", {}, [p.store, p.version > 0 && `v${p.version}`, !p.registered && !isBridge(p) && "not registered here"].filter(Boolean).join(" · "))),
    h("td", {}, stateBadge(p), notes.map((note) => note && h("small", { class: "note" }, note))),
    h("td", { class: "lag" }, plural(p.lag, "event"), h("small", {}, duration(p.lagSeconds))),
    rates && h("td", {}, h("div", { class: "rate" }, plot(rates, `Throughput of ${p.name}, over the last ${duration(rates.length)}`), rates.length > 0 ? count(rates.at(-1)) : "–")));
}

// On a narrow screen the detail is below the list.
function revealDetail() {
  reveal(document.getElementById("detail"));
}

function reveal(card) {
  const { top } = card.getBoundingClientRect();
  if (top < 0 || top > innerHeight / 2) card.scrollIntoView();
}

function isBridge(p) {
  return p.store === "relay" || p.store === "ingester";
}
