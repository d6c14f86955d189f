
function headerView({ projections, mayAct, trouble }) {
  const having = (state) => projections.filter((p) => p.state === state).length;
  const letters = projections.reduce((sum, p) => sum + p.parked + p.skipped, 0);
  return [
    h("h1", {}, "Projections"),
    h("p", { class: "tally" },
      ["halted", "stalled", "stopped", "paused"].map((state) => having(state) > 0 && badge(state, `${having(state)} ${state}`)),
      letters > 0 && badge("parked", plural(letters, "dead letter")),
      having("live") + having("catching-up") > 0 && badge("live", `${having("live") + having("catching-up")} running`)),
    h("p", { class: "muted" }, mayAct === false && "Read only · ", trouble ? "Not updating" : "Updates every second"),
  ];
}

function listView({ projections, selected, history }) {
  if (projections.length === 0) return h("p", { class: "empty" }, "No projections are registered here, or known to the database.");
  return h("table", {},
    h("thead", {}, h("tr", {}, ["Projection", "State", "Lag", "Events a second"].map((title) => h("th", { scope: "col" }, title)))),
    h("tbody", {}, projections.map((p) => rowView(p, p.name === selected, history.get(p.name).rates))));
}

function rowView(p, selected, rates) {
  const notes = [
    p.rebuild && (p.rebuild.error ? "rebuild halted" : `rebuilding ${percent(p.rebuild)}%`),
    p.parked > 0 && `${count(p.parked)} parked`,
    p.skipped > 0 && `${count(p.skipped)} skipped`,
    p.error && p.state !== "halted" && p.state !== "stalled" && (isBridge(p) ? "broker or database trouble" : "database trouble"),
  ];
  return h("tr", { "data-key": p.name },
    h("th", { scope: "row" },
      h("a", { href: linkTo(p.name), "aria-current": selected, onclick: revealDetail }, p.name),
      h("small", {}, [p.store, p.version > 0 && `v${p.version}`, !p.registered && !isBridge(p) && "not registered here"].filter(Boolean).join(" · "))),
    h("td", {}, badge(p.state), notes.map((note) => note && h("small", { class: "note" }, note))),
    h("td", { class: "lag" }, plural(p.lag, "event"), h("small", {}, duration(p.lagSeconds))),
    h("td", {}, h("div", { class: "rate" }, plot(rates, `Throughput of ${p.name}`), rates.length > 0 ? count(rates.at(-1)) : "–")));
}

// On a narrow screen the detail is below the list.
function revealDetail() {
  document.getElementById("detail").scrollIntoView({ block: "nearest" });
}

function isBridge(p) {
  return p.store === "relay" || p.store === "ingester";
}
