// Looking up a model with its history, and events. What is looked up stands in the URL.

const standings = {
  applied: ["live", "has applied it"],
  waiting: ["catching-up", "has yet to reach it"],
  parked: ["parked", "has parked it"],
  skipped: ["skipped", "has skipped it"],
  discarded: ["skipped", "has discarded it"],
  predates: ["none", "began after it"],
  ignores: ["none", "does not listen to it"],
};

// goTo looks up again if the URL says the same already.
function goTo(place) {
  const target = link(place);
  if (location.hash === target) follow();
  else location.hash = target;
}

async function lookUp(place, slot, route, params) {
  if (!app.mayInspect) return;
  let found;
  try {
    found = parseExactly(await call("GET", route, params, AbortSignal.timeout(6 * patience)));
  } catch (error) {
    found = { error: error.message };
  }
  if (place !== app.place) return;
  app[slot] = found;
  render();
}

function lookUpModel(place) {
  if (place.key !== undefined) return lookUp(place, "model", "model", { projection: place.projection, key: place.key, before: place.before ?? 0 });
}

function asksForEvents(place) {
  return ["aggregate", "name", "id", "after"].some((field) => field in place);
}

function lookUpEvents(place) {
  const { aggregate = "", name = "", id = "", after = "" } = place;
  if (asksForEvents(place)) return lookUp(place, "log", "events", { aggregate, name, id, after });
}

function modelView(p, place, found) {
  const earlier = found?.earlier > 0 && link({ projection: p.name, key: place.key, before: found.history[0].position });
  return h("section", { class: "model" },
    h("h3", {}, "Why does a model have its value?"),
    form("Look up", { key: ["Key", place.key] }, ({ key }) => goTo({ projection: p.name, key })),
    errorView(found?.error),
    found?.history && [
      found.model === null ? h("p", { class: "muted" }, "No model is stored under this key.") : block("Stored model", pretty(found.model)),
      found.historyError && h("p", { class: "muted" }, `The history is incomplete: ${found.historyError}`),
      found.history.toReversed().map(changeView),
      earlier && h("a", { href: earlier }, plural(found.earlier, "earlier event")),
    ]);
}

function changeView(change) {
  const value = (json) => JSON.stringify(json).slice(0, 200);
  const gist = change.deleted ? "deleted it" : change.created ? "created it"
    : change.fields.map((f) => `${f.path}: ${value(f.before)} → ${value(f.after)}`).join(", ").slice(0, 200) || "changed nothing";
  return eventView(change, change.pending ? `Not applied yet · ${gist}` : gist, h("ul", { class: "rows" }, change.fields.slice(0, 100).map((f) =>
    h("li", { "data-key": f.path }, h("b", {}, f.path), f.before !== null && h("del", {}, value(f.before)), h("ins", {}, value(f.after))))));
}

function eventView(e, gist, changes, open) {
  return h("details", { "data-key": e.id, open },
    h("summary", {}, h("span", { class: "muted" }, count(e.position)), h("code", {}, e.name), h("span", { class: "gist" }, gist)),
    h("div", { class: "body" },
      changes,
      facts({ Occurred: moment(e.time), "Event ID": h("a", { href: link({ projection: app.place.projection, id: e.id }) }, e.id) }),
      h("div", { class: "pair" }, block("Payload", pretty(e.payload)), pretty(e.metadata) !== "{}" && block("Metadata", pretty(e.metadata)))));
}

function logView(place, found) {
  const fields = { aggregate: ["Aggregate", place.aggregate], name: ["Event name", place.name], id: ["Event ID", place.id], after: ["After position", place.after] };
  return h("div", {},
    h("h2", {}, "Event log"),
    form("Browse", fields, (lookup) => goTo({ projection: place.projection, ...lookup })),
    errorView(found?.error),
    found?.events?.length === 0 && h("p", { class: "muted" }, "No event matches."),
    found?.events?.map((e) => eventView(e, JSON.stringify(e.payload).slice(0, 200), false, found.standings && "")),
    found?.standings && h("ul", { class: "rows standings", "aria-label": "Where each projection stands" }, found.standings.map(({ projection, standing }) =>
      h("li", { "data-key": projection }, h("a", { href: linkTo(projection) }, projection), badge(...standings[standing])))),
    found?.next && h("a", { href: link({ ...place, after: found.next }) }, "Later events"));
}
