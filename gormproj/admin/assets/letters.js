// A projection's dead letters: reading them, and showing them.

// Letters can be large, so they are read again when their number changes, and otherwise at a pace that suits their size.
async function refreshLetters() {
  const p = app.projections.find(({ name }) => name === app.selected), total = p ? p.parked + p.skipped : 0;
  const current = total === app.letters.total || (app.letters.next && total > app.letters.total);
  if (app.trouble || (current && performance.now() < app.letters.due)) return;
  const letters = (app.letters = { ...(total > 0 ? app.letters : noLetters()), total, due: Infinity });
  if (total === 0) return render();
  try {
    const get = (route, params) => call("GET", route, { projection: p.name, ...params }, AbortSignal.timeout(6 * patience));
    const [text, causes] = await Promise.all([get("dead-letters", { ...letters.filter, after: letters.cursors.at(-1) }), get("causes")]);
    const page = parseExactly(text);
    if (letters !== app.letters) return;
    if (page.letters.length === 0 && letters.cursors.length > 1) return turnTo(letters.cursors.slice(0, -1));
    const items = page.letters.map((l) => ({ ...l, payload: pretty(l.payload), metadata: pretty(l.metadata) }));
    Object.assign(letters, JSON.parse(causes), { items, next: page.next, error: "", due: performance.now() + 5000 + text.length / 100 + total });
  } catch (error) {
    Object.assign(letters, { error: error.message, due: performance.now() + 5000 });
  }
  render();
}

function turnTo(cursors, filter = app.letters.filter) {
  app.letters = { ...app.letters, cursors, filter, due: 0 };
  return refreshLetters();
}

function lettersView(p, { items, causes, others, filter, next, cursors, error }, work) {
  const total = p.parked + p.skipped, filtered = !!(filter.key || filter.cause);
  return h("section", { class: "letters" },
    h("h3", {}, "Dead letters ", h("span", { class: "muted" }, total > 0 ? `${count(p.parked)} parked · ${count(p.skipped)} skipped` : "none")),
    errorView(error),
    work?.action === "retry-all" && retryingView(work),
    total > 0 && [
      h("ul", { class: "rows causes", "aria-label": "Causes" }, causes.map((c) => causeView(c, filter))),
      others > 0 && h("p", { class: "muted" }, `${plural(others, "rarer cause")} not shown.`),
      form("Find", { key: ["Letters with the key", filter.key] }, ({ key }) => turnTo([0], { ...filter, key })),
      h("div", { class: "bulk" },
        p.actions.includes("retry-all") && button(filtered ? "Retry all that match…" : "Retry all…", () => retryAll(p, filter), { busy: !!work, key: "all" }), " ",
        filtered && button("Clear the filter", () => turnTo([0], {}))),
      filtered && items.length === 0 && h("p", { class: "muted" }, "No letter matches."),
    ],
    items.map((l) => letterView(p, l, !!work)),
    (next || cursors.length > 1) && h("nav", { class: "pages", "aria-label": "Pages of dead letters" },
      button("Previous", () => turnTo(cursors.slice(0, -1)), { busy: cursors.length === 1 }),
      `Page ${cursors.length}`,
      button("Next", () => turnTo([...cursors, next]), { busy: !next })));
}

function causeView({ cause, letters }, filter) {
  return h("li", { "data-key": cause, "aria-current": cause === filter.cause },
    h("span", {}, cause), button(plural(letters, "letter"), () => turnTo([0], { ...filter, cause }), { key: "only" }));
}

function retryingView({ progress: { total = 0, succeeded = 0, failed = 0 } = {}, cancel }) {
  return h("div", { class: "retrying" },
    h("progress", { max: Math.max(1, total), value: succeeded + failed, "aria-label": "Retries" }),
    h("div", { class: "title" }, h("p", { class: "muted" }, `Retried ${count(succeeded + failed)} of ${count(total)}. Failed again: ${count(failed)}.`), button("Stop retrying", cancel)));
}

function letterView(p, l, busy) {
  return h("details", { "data-key": l.id },
    h("summary", {},
      badge(l.parked ? "parked" : "skipped", l.parked ? "Parked" : "Skipped"),
      h("code", {}, l.key || "no key"),
      h("span", { class: "gist" }, l.error?.slice(0, 200) ?? `${l.event} waits its turn`)),
    h("div", { class: "body" },
      l.upstream && h("p", { class: "advice" }, "This is a copy. Deal with the letter in ", h("a", { href: linkTo(l.upstream) }, l.upstream), ", and it follows. If none is left there, retry this one."),
      errorView(l.error),
      facts({
        Event: l.event || "pruned", Position: count(l.position), Tenant: l.tenant, Attempts: String(l.attempts),
        "Last failed": l.attempts > 0 && moment(l.failed), Occurred: l.event && moment(l.time), "Event ID": l.eventId,
      }),
      h("div", { class: "pair" }, block("Payload", l.payload), l.metadata !== "{}" && block("Metadata", l.metadata)),
      block("Stack", l.stack),
      h("div", { class: "actions" },
        p.actions.includes("retry") && button(l.parked ? "Retry this key" : "Retry", () => retry(p, l), { busy, tone: "primary", key: "retry" }),
        p.actions.includes("discard") && !l.upstream && button("Discard…", () => discard(p, l), { busy, tone: "danger", key: "discard" }))));
}
