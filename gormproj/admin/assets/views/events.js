// The log, whose search is in the URL as aggregate and name, and its page as after or before; and one event, by id or position.

const standings = {
  parked: ["parked", "has parked it"],
  skipped: ["skipped", "has skipped it"],
  discarded: ["skipped", "has discarded it"],
  logged: ["live", "has logged it"],
  applied: ["live", "has applied it"],
  waiting: ["catching-up", "has yet to reach it"],
  "live-only": ["none", "has passed it", "Its listeners are live-only. A downtime or a rebuild since may have left the event out."],
  passed: ["none", "has passed it", "Whether that changed anything cannot be told."],
  "not-live": ["none", "did not apply it", "Its listeners are live-only, and the event was not live for it."],
  "no-key": ["none", "did not apply it", "The event has no key there."],
  "other-shard": ["none", "did not apply it", "That falls to another shard."],
  predates: ["none", "did not apply it", "It began after the event."],
  unreached: ["none", "was not reached", "What the event did upstream changed nothing there."],
};

function searchForms() {
  const { aggregate, name, id, position } = app.place, given = (text) => text.trim() || undefined;
  return h("div", { class: "searches" },
    form("Search", [{ name: "aggregate", label: "Aggregate id", value: aggregate }, { name: "name", label: "Event name or tracked table", value: name }],
      (typed) => goTo({ view: "log", aggregate: typed.aggregate || undefined, name: given(typed.name) })),
    form("Open", [{ name: "id", label: "Event ID", value: id }], (typed) => goTo({ view: "log", id: given(typed.id) })),
    form("Go", [{ name: "position", label: "Position", value: position }], (typed) => goTo({ view: "log", position: given(typed.position) })));
}

function logView() {
  const { aggregate, name, after, before = after ? undefined : Number.MAX_SAFE_INTEGER } = app.place;
  const page = answerTo("events", { aggregate, name, after, before, published: true }, { subject: compact([aggregate, name]) }), found = page.data;
  const here = { view: "log", aggregate: found?.aggregate ?? aggregate, name };
  return card("log", [h("h2", {}, "Event log"), ageView(page)],
    searchForms(),
    errorView(page.error),
    found?.aggregate && searchedView(found),
    found?.events.length === 0 && muted("No event matches. ", (app.place.after || app.place.before) && anchor(here, "Go to the latest")),
    h("ol", { class: "timeline" }, found?.events.toReversed().map((e) =>
      h("li", { "data-key": e.position }, eventLineView(e), h("code", { class: "payload" }, shorten(compact(e.payload), 240))))),
    found && pager("events", ["Newer", found.next && { ...here, after: found.next }], "", ["Older", found.previous && { ...here, before: found.previous }]));
}

function searchedView({ aggregate, models = [] }) {
  return h("div", { class: "callout searched", "data-state": "catching-up" },
    h("p", {}, "These events have ", h("code", {}, keyText(aggregate)), " as their aggregate id. Published ones are here until they are pruned. ",
      "Other aggregates' events may reach a model with this key too, as a transfer reaches its recipient. ",
      models.length > 0 ? "Its history has those:" : "A model's history has those, but none is stored under this key."),
    models.length > 0 && h("p", { class: "refs" }, models.map(({ projection, key }) => anchor({ projection, key }, projection))));
}

function eventLineView(e, ...badges) {
  return h("p", { class: "line" },
    e.hidden ? h("b", {}, e.name) : anchor({ position: e.position }, h("b", {}, e.name)),
    e.kind !== "appended" && badge("none", e.kind), badges,
    h("span", { class: "muted when" }, `${moment(e.time)} · position ${count(e.position)}`));
}

function contentsView({ payload, metadata }) {
  return h("div", { class: "pair" }, block("Payload", pretty(payload)), pretty(metadata) !== "{}" && block("Metadata", pretty(metadata)));
}

function eventView() {
  const { id, position } = app.place, signature = app.projections.map((p) => `${p.state} ${lettersOf(p)}`).join();
  const answer = answerTo("events", { id, position }, { signature }), e = answer.data?.events[0];
  return [
    card("log", [h("h2", {}, e?.name ?? "Event"), e && e.kind !== "appended" && badge("none", e.kind), ageView(answer)],
      errorView(answer.error),
      !e && answer.at && searchForms(),
      e && [
        facts({ Occurred: moment(e.time), Position: count(e.position), "Event ID": h("code", {}, e.id) }),
        answer.data.sameId && callout("catching-up", h("p", { class: "refs" }, "Other tenants' events have this id too:", answer.data.sameId.map((other) => anchor({ position: other }, count(other))))),
        contentsView(e),
        h("p", { class: "refs" }, anchor({ view: "log", after: e.position }, "The events after it"), anchor({ view: "log", before: e.position }, "The events before it"), anchor({ view: "log" }, "Search the log")),
      ]),
    e && standingsView(answer.data.standings ?? []),
  ];
}

function standingsView(all) {
  const order = Object.keys(standings), ignoring = all.filter(({ standing }) => standing === "ignores");
  const others = all.filter(({ standing }) => standing !== "ignores").sort((a, b) => order.indexOf(a.standing) - order.indexOf(b.standing));
  return card("standings", h("h3", {}, "What it has reached"),
    others.length === 0 && muted("No projection listens to it."),
    h("ul", { class: "rows" }, others.map(standingView)),
    ignoring.length > 0 && others.length > 0 && muted(`Not listening: ${ignoring.map(({ projection }) => projection).join(", ")}.`));
}

function standingView({ projection, standing, models = [], joined = [], partial }) {
  const [state, words, why] = standings[standing], store = projectionNamed(projection)?.store;
  const done = standing === "applied" && { relay: "has sent it", mirror: "has queued its change" }[store];
  return h("li", { "data-key": projection },
    anchor({ projection }, h("b", {}, projection)), badge(state, done || words),
    h("span", { class: "refs" },
      models.map((ref) => modelLink(ref)),
      joined.map((ref) => anchor({ projection: ref.projection, key: ref.key, set: ref.set }, `those that join ${ref.projection} ${keyText(ref.label)}`)),
      why && h("span", { class: "muted" }, why),
      partial && standing !== "passed" && h("span", { class: "muted" }, models.length + joined.length > 0 ? "and perhaps others" : "Which models it reached, if any, is not known.")));
}
