// One model. The URL has the page of its history as after or before, and that of its members as set and offset.

const linkWords = { "is made from": "Made from", "listens to": "Listens to", joins: "Joins", "is counted in": "Counted in", "is collected by": "Collected by", feeds: "Feeds" };
const setWords = { totals: "Totals", collects: "Collects", "is joined by": "Joined by" };

// A history may take a long replay, so what is stored is read by itself.
function modelView(p) {
  const { key, after, before } = app.place, subject = subjectOf(app.place);
  const stored = answerTo("stored", { projection: p.name, key }, { signature: p.position });
  const signature = `${p.state} ${lettersOf(p)} ${p.rebuilt} ${compact(stored.data?.model)}`;
  const explained = answerTo("model", { projection: p.name, key, after, before }, { subject, signature });
  const model = stored.data;
  if (model && explained.data && explained.data.key !== model.key) { // which was typed with spaces around it
    amendPlace({ ...app.place, key: explained.data.key });
    return modelView(p);
  }
  if (stored.error) return card("model", h("h3", {}, h("code", {}, keyText(key))), errorView(stored.error), h("p", {}, anchor({ projection: p.name, view: "models" }, "Find it in the list")));
  return h("div", { class: "stack", "data-key": subject },
    card("model", [h("h3", {}, h("code", {}, keyText(model?.label ?? key))), ageView(stored)], model && storedView(p, model, explained)),
    model?.sets.length > 0 && membersView(p, model),
    historyView(explained));
}

function storedView(p, { key, model, damage, softDeleted, parked, links }, { data: explanation, asOf }) {
  const repair = p.actions.includes("rebuild-key") && h("div", { class: "actions" },
    button("Repair this key", () => rebuildKey(p, key), { busy: app.working.has(p.name), tone: "primary" }));
  return [
    damage && callout("halted", h("p", {}, "The stored row is damaged."), errorView(damage), !explanation?.drift && repair),
    parked && callout("parked", h("p", {}, "Its later events wait behind a dead letter. ", anchor({ projection: p.name, letters: key }, "See its letters"))),
    softDeleted && muted("It is soft-deleted, so readers and downstreams take it as absent."),
    model === null ? muted("No model is stored under this key.") : valuesView(model),
    explanation?.drift ? driftView(explanation.drift, model, repair)
      : h("p", { class: "agrees", "data-state": "live" }, explanation?.compared && asOf && `It agreed with a replay of its events at ${clock(asOf)}.`),
    links.length > 0 && h("ul", { class: "rows links", "aria-label": "Related models" }, links.map((to) =>
      h("li", { "data-key": `${to.kind} ${to.projection} ${to.key}` }, h("span", { class: "muted" }, linkWords[to.kind]), h("span", {}, `${to.projection} `, modelLink(to))))),
  ];
}

function valuesView(model) {
  if (typeof model !== "object" || Array.isArray(model)) return block("Model", pretty(model));
  const entries = Object.entries(model), isShort = ([, value]) => compact(value).length <= 80;
  return [
    h("dl", { class: "facts values" }, entries.filter(isShort).map(([name, value]) =>
      h("div", { "data-key": name }, h("dt", {}, name), h("dd", {}, h("code", {}, compact(value)))))),
    entries.filter((entry) => !isShort(entry)).map(([name, value]) => block(name, pretty(value))),
  ];
}

function driftView({ replayed, fields, reason }, model, repair) {
  const what = (replayed === null && "Its events give no model.") || (model === null && "Its events give a model, but no row is stored.");
  return h("div", { class: "callout drift", "data-state": "halted" },
    h("p", {}, h("b", {}, "The stored row differs from its history. "), what, fields.length === 0 && "The difference is in a field that is not shown."),
    !what && h("ul", { class: "rows" }, fields.slice(0, 20).map((f) =>
      h("li", { "data-key": f.path }, h("span", {}, h("b", {}, f.path), " is ", h("del", {}, shortJSON(f.before)), ", but its events give ", h("ins", {}, shortJSON(f.after)))))),
    !what && fields.length > 20 && muted(`${plural(fields.length - 20, "more field")} too.`),
    muted(reason),
    repair);
}

const shortJSON = (value) => shorten(compact(value), 300);

function membersView(p, { key, sets }) {
  const set = Number(app.place.set ?? 0), here = { ...app.place, offset: undefined }, pageSize = 10;
  const page = answerTo("members", { projection: p.name, key, set, offset: app.place.offset, limit: pageSize }, { subject: `${p.name} ${key} ${set}` }), found = page.data;
  const end = found && found.offset + found.models.length;
  return card("members", [
    h("nav", { class: "tabs", "aria-label": "Sets of members" }, sets.map(({ kind, projection }, i) =>
      tab({ ...here, set: i }, `${setWords[kind]} ${projection}`, i === set))),
    ageView(page)],
  errorView(page.error),
  found && [
    found.total > found.limit && muted(`Its fill takes only the first ${count(found.limit)}.`),
    tableView(found),
    found.total === 0 ? muted("There are none.") : pager("members",
      ["Previous", found.offset > 0 && { ...here, offset: Math.max(0, Math.min(found.offset, found.total) - pageSize) }],
      end > found.offset ? `${count(found.offset + 1)} to ${count(end)} of ${count(found.total)}` : `There are only ${count(found.total)}.`,
      ["Next", end < found.total && { ...here, offset: end }]),
  ]);
}

function historyView(answer) {
  const found = answer.data, changes = found?.history ?? [], here = { ...app.place, after: undefined, before: undefined };
  const total = found && found.earlier + changes.length + found.later;
  return card("history", [h("h3", {}, "History ", total > 0 && h("span", { class: "muted" }, `${plural(total, "event")}, newest first`)), ageView(answer)],
    errorView(answer.error),
    found?.historyError && callout("stopped", h("p", {}, total > 0 ? "The history ends early:" : "It has no history to show:"), muted(found.historyError)),
    total === 0 && !found.historyError && muted("No event that a replay applies has reached this key."),
    h("ol", { class: "timeline" }, changes.toReversed().map(changeView)),
    total > changes.length && pager("the history",
      ["Newer", found.later > 0 && { ...here, after: changes.at(-1)?.position }], "",
      ["Older", found.earlier > 0 && { ...here, before: changes[0]?.position }]));
}

function changeView(change) {
  const most = 12, { fields } = change;
  const fieldView = (f) => h("li", { "data-key": f.path }, h("b", {}, f.path), ": ", !change.created && [h("del", {}, shortJSON(f.before)), " → "], h("ins", {}, shortJSON(f.after)));
  return h("li", { "data-key": change.position },
    eventLineView(change, change.pending && badge("catching-up", "Not applied yet"), change.created && badge("live", "Created it"), change.deleted && badge("halted", "Deleted it")),
    fields.length === 0 && !change.deleted && muted("It changed nothing."),
    h("ul", { class: "changes" }, fields.slice(0, most).map(fieldView)),
    fields.length > most && h("details", { class: "plain" }, h("summary", {}, plural(fields.length - most, "more field")), h("ul", { class: "changes" }, fields.slice(most, 500).map(fieldView))));
}
