// The list of all projections. Its rows have one height, so none moves under the pointer.

function stateBadge(p) {
  if (blockerOf(p)) return badge("paused", "Held back");
  return hasTrouble(p) && p.state === "catching-up" ? badge("stalled", "In trouble") : badge(p.state);
}

function listView() {
  if (app.projections.length === 0) return h("p", { class: "empty" }, "No projections are registered here, or known to the database.");
  return app.projections.map(listRowView);
}

function listRowView(p) {
  const notes = [
    p.rebuild && (p.rebuild.error ? "rebuild halted" : `rebuilding ${percent(p.rebuild.position, p.rebuild.target)}%`),
    p.intake && "taking in rows",
    p.parked > 0 && `${count(p.parked)} parked`,
    p.skipped > 0 && `${count(p.skipped)} skipped`,
    p.erasure && "erasure owed",
    p.owed && "repair owed",
    p.unsent > 0 && `${count(p.unsent)} unsent`,
    p.lag > 0 && p.state !== "live" && `${count(p.lag)} behind`,
  ].filter(Boolean);
  const kind = [storeNames[p.store] ?? p.store, p.version > 0 && p.store !== "table" && `v${p.version}`, !p.registered && !isBridge(p) && "not registered here"].filter(Boolean);
  return h("a", { "data-key": p.name, href: link({ projection: p.name }), "aria-current": p.name === app.place.projection },
    h("b", {}, p.name), stateBadge(p),
    h("small", {}, notes.length > 0 && h("span", { class: "note" }, `${notes.join(" · ")} · `), kind.join(" · ")),
    !app.oneTenant && plot(samplesOf(p), "rate", `Throughput of ${p.name}`));
}
