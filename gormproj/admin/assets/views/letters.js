// A projection's dead letters. The URL has the filter as letters and cause, and as pages the cursors that lead to this page.

function lettersView(p, work) {
  const heading = h("h3", {}, "Dead letters ", h("span", { class: "muted" }, lettersOf(p) > 0 ? `${count(p.parked)} parked · ${count(p.skipped)} skipped` : "none"));
  const retrying = work?.action === "retry-all" && retryingView(work);
  if (lettersOf(p) === 0) return card("letters", heading, retrying);

  const { flow, letters: key, cause, pages } = app.place, cursors = pages ? pages.split(".") : [], here = { projection: p.name, flow };
  const options = { subject: p.name, signature: `${p.parked} ${p.skipped}` };
  const page = answerTo("dead-letters", { projection: p.name, key, cause, after: cursors.at(-1) }, options);
  const causes = answerTo("causes", { projection: p.name }, options).data, found = page.data;
  const turn = (to) => ({ ...here, letters: key, cause, pages: to.join(".") || undefined });
  if (page.at && found?.letters.length === 0 && cursors.length > 0) amendPlace(turn(cursors.slice(0, -1))); // its last letter has gone
  return card("letters", [heading, ageView(page)],
    retrying,
    errorView(page.error),
    h("ul", { class: "rows causes", "aria-label": "Causes" }, causes?.causes.map((c) =>
      h("li", { "data-key": c.cause, "aria-current": c.cause === cause }, h("span", {}, c.cause), anchor({ ...here, letters: key, cause: c.cause }, plural(c.letters, "letter"))))),
    causes?.others > 0 && muted(`${plural(causes.others, "rarer cause")} not shown.`),
    form("Find", [{ name: "key", label: "Letters with the key", value: key }], (typed) => goTo({ ...here, letters: typed.key || undefined, cause })),
    h("div", { class: "bulk" },
      p.actions.includes("retry-all") && button(key || cause ? "Retry all that match…" : "Retry all…", () => retryAll(p, { key, cause }), { busy: !!work, key: "all" }),
      (key || cause) && anchor(here, "Clear the filter")),
    found?.letters.length === 0 && cursors.length === 0 && muted("No letter matches. Give a key exactly as a letter shows it."),
    found?.letters.map((l) => letterView(p, l, !!work)),
    (found?.next || cursors.length > 0) && pager("dead letters",
      ["Previous", cursors.length > 0 && turn(cursors.slice(0, -1))], `Page ${cursors.length + 1}`, ["Next", !page.isEarlier && found?.next && turn([...cursors, found.next])]));
}

function retryingView({ progress: { letters = 0, applied = 0, failed = 0 } = {}, cancel }) {
  return h("div", { class: "work retrying" },
    progressBar("Retries", applied + failed, letters),
    h("div", { class: "title" }, muted(`Applied ${count(applied)} of ${plural(letters, "letter")}. Failed again: ${count(failed)}.`), button("Stop retrying", cancel)));
}

function letterView(p, l, busy) {
  const owner = projectionNamed(l.upstream ?? p.name);
  return h("details", { "data-key": l.id },
    h("summary", {},
      badge(l.parked ? "parked" : "skipped", l.parked ? "Parked" : "Skipped"),
      h("code", {}, l.key ? keyText(l.key) : "no key"),
      h("span", { class: "gist" }, l.error?.slice(0, 200) ?? `${l.event} waits its turn`)),
    h("div", { class: "body" },
      l.upstream && h("p", {}, "This is a copy. Deal with the letter in ", anchor({ projection: l.upstream }, l.upstream), ", and it follows. If none is left there, retry this one."),
      errorView(l.error),
      facts({
        Event: l.event && app.mayInspect ? anchor({ position: l.position }, l.event) : l.event || "pruned",
        Model: app.mayInspect && owner?.hasModels && l.key && anchor({ projection: owner.name, key: l.key }, keyText(l.key)),
        Position: count(l.position), Tenant: l.tenant, Attempts: String(l.attempts),
        "Last failed": l.attempts > 0 && moment(l.failed), Occurred: l.event && moment(l.time), "Event ID": l.eventId,
      }),
      contentsView(l),
      block("Stack", l.stack),
      h("div", { class: "actions" },
        p.actions.includes("retry") && button(l.parked ? "Retry this key" : "Retry", () => retry(p, l), { busy, tone: "primary", key: "retry" }),
        p.actions.includes("discard") && !l.upstream && button("Discard…", () => discard(p, l), { busy, tone: "danger", key: "discard" }))));
}
