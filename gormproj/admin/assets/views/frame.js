// What is around every screen: the header, the summary, and the tab's title.

function headerView() {
  const screen = screenOf(app.place);
  return [
    h("h1", {}, "Projections"),
    h("nav", { class: "tabs", "aria-label": "Sections" },
      tab({ view: "all" }, "All", screen === "home"),
      app.mayInspect && tab({ view: "log" }, "Event log", screen === "log" || screen === "event")),
    h("p", { class: "muted" }, app.mayAct === false && badge("none", "Read only"), " ", app.updated && h("span", { class: "updated" }, `Status as of ${clock(app.updated)}`)),
  ];
}

function faultText(words, held) {
  return held.length > 0 ? ` ${words}, and holds back ${names(held)}` : ` ${words}`;
}

// The summary is always one line, so that the page holds still when a fault comes or goes.
function summaryView(found) {
  const running = app.projections.filter((p) => (p.state === "live" || p.state === "catching-up") && !p.error).length;
  if (found.length === 0) return h("p", { "data-state": "live" }, h("b", {}, `${count(running)} running.`), " Nothing needs attention.");
  const [{ p, state, words, held }, ...others] = found;
  return h("p", { "data-state": state },
    anchor({ projection: p.name }, h("b", {}, p.name), faultText(words, held)),
    others.length > 0 && h("a", { class: "more", href: link({ view: "all" }) }, `${others.length} more`));
}

function titleOf(found) {
  const { projection, key } = app.place, subject = { log: "Event log", event: "Event" }[screenOf(app.place)] ?? projection;
  const worst = found.length > 0 && `${found[0].p.name} ${found[0].words}${found.length > 1 ? ` (+${found.length - 1})` : ""}`;
  return [app.trouble && "Not updating", worst, key, subject, "Projections"].filter(Boolean).join(" · ");
}

function homeView(found) {
  return [
    found.length > 0 && card("faults", h("h2", {}, "Needs attention"), h("ul", { class: "rows" }, found.map(({ p, state, words, held }) =>
      h("li", { "data-key": p.name, "data-state": state },
        h("p", {}, anchor({ projection: p.name }, h("b", {}, p.name)), faultText(words, held), "."),
        muted(shorten(p.error ?? p.rebuild?.error ?? p.erasure ?? "", 300)))))),
    app.projections.length > 0 && flowView(undefined, true),
  ];
}

// forInspectors draws a screen that needs the right to inspect.
function forInspectors(view) {
  return app.mayInspect ? view() : card("refusal", false, muted("Looking up models and events needs admin.EnableInspect, and the consent of the app's authoriser."));
}

function screenView(found) {
  const screen = screenOf(app.place), p = projectionNamed(app.place.projection);
  if (screen === "home") return homeView(found);
  if (screen === "log") return forInspectors(logView);
  if (screen === "event") return forInspectors(eventView);
  if (!p) return card("refusal", false, muted(`There is no projection named “${app.place.projection}”.`));
  return [
    h("div", { class: "heading" }, h("h2", {}, p.name), stateBadge(p),
      h("nav", { class: "tabs", "aria-label": "Views of the projection" },
        tab({ projection: p.name }, "Overview", screen === "projection"),
        app.mayInspect && p.hasModels && tab({ projection: p.name, view: "models" }, p.store === "table" ? "Rows" : "Models", screen !== "projection"))),
    screen === "projection" ? projectionView(p) : forInspectors(() => (screen === "model" ? modelView(p) : modelsView(p))),
  ];
}
