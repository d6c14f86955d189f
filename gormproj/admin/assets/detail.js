
const advice = {
  halted: "It stands before an event that it cannot apply. Fix the cause and resume, or deploy the fix.",
  obstructed: "Something is in its way. It keeps trying, and goes on by itself once the cause is removed.",
  stalled: "It keeps trying, but makes no progress. It goes on by itself once the cause is removed.",
  paused: "Nothing is delivered to it, in any process, until it is resumed.",
  stopped: "No process is running it.",
};

function detailView(app) {
  const p = app.projections.find(({ name }) => name === app.selected);
  if (!p) return h("p", { class: "empty" }, app.selected ? `There is no projection named “${app.selected}”.` : "Nothing to show yet.");
  const { rates, lags } = app.history.get(p.name);
  const advised = isBridge(p) && p.state === "halted" ? advice.obstructed : advice[p.state];
  return h("div", { "data-key": p.name },
    h("div", { class: "title" }, h("h2", {}, p.name), badge(p.state), actionsView(p, app.working.get(p.name))),
    advised && h("p", { class: "advice" }, advised),
    !p.registered && !isBridge(p) && h("p", { class: "muted" }, "This process lacks its code. Rebuild, verify, retry and discard from one that has it."),
    p.error && h("pre", { class: "error", tabindex: 0 }, p.error),
    facts({
      Store: p.store,
      Version: p.version > 0 && String(p.version),
      Partitions: p.partitions > 0 && String(p.partitions),
      [p.store === "ingester" ? "Stream position" : "Position"]: count(p.position),
      Upstreams: p.upstreams.length > 0 && p.upstreams.map((name) => h("a", { href: linkTo(name) }, name)),
    }),
    h("div", { class: "charts" }, chartView("Throughput", rates, "events/s"), chartView("Lag", lags, "events")),
    p.rebuild && rebuildView(p.rebuild),
    app.verifications.has(p.name) && verificationView(p, app.verifications.get(p.name)),
    p.store !== "ingester" && lettersView(p, app.letters, app.working.has(p.name)));
}

function actionsView(p, work) {
  const stuck = p.state === "paused" || p.state === "halted";
  const offer = (action, label, onclick, options) => p.actions.includes(action) && button(label, onclick, options);
  return h("div", { class: "actions" },
    stuck ? offer("resume", "Resume", () => steer(p, "resume"), { key: "toggle", tone: "primary" })
      : offer("pause", "Pause", () => steer(p, "pause"), { key: "toggle" }),
    !stuck && p.rebuild?.error && offer("resume", "Resume the rebuild", () => steer(p, "resume"), { tone: "primary" }),
    work?.action === "verify" ? button("Stop verifying", work.cancel, { key: "Verify" })
      : offer("verify", "Verify", () => verify(p), { busy: !!work }),
    offer("rebuild", "Rebuild…", () => rebuild(p), { busy: !!work || (!!p.rebuild && !p.rebuild.error) }));
}

function chartView(title, values, unit) {
  return h("figure", {},
    h("figcaption", {}, h("span", {}, `${title} `, h("b", {}, count(values.at(-1) ?? 0)), ` ${unit}`), h("span", {}, `peak ${count(Math.max(0, ...values))}`)),
    plot(values, `${title} over the last ${values.length} updates`));
}

function rebuildView(r) {
  const left = r.secondsLeft === undefined ? "" : ` · about ${duration(r.secondsLeft)} left`;
  return h("section", { class: "rebuild" },
    h("h3", {}, r.error ? `The rebuild at version ${r.version} has halted` : `Rebuilding at version ${r.version}`),
    h("progress", { max: 100, value: percent(r), "aria-label": "Rebuild" }),
    h("p", { class: "muted" }, `${count(r.position)} of ${plural(r.target, "event")}${left}`),
    r.error && h("pre", { class: "error", tabindex: 0 }, r.error));
}

function verificationView(p, v) {
  return h("section", { class: "verification" },
    h("div", { class: "title" },
      h("h3", {}, v.differing > 0 ? `A replay differs in ${count(v.differing)} of ${plural(v.checked, "model")}` : `A replay matches: ${plural(v.checked, "model")} checked`),
      h("div", { class: "actions" }, button("Dismiss", () => dismissVerification(p)))),
    v.differing > 0 && v.liveOnly && h("p", { class: "muted" }, "It has listeners that replays skip, so differences may be by design."),
    v.differences.map((d) => h("details", { "data-key": d.key },
      h("summary", {}, h("code", {}, d.key)),
      h("div", { class: "body" }, Boolean(d.damage) && h("p", { class: "muted" }, d.damage), h("div", { class: "pair" }, block("Live", d.live), block("Replayed", d.replayed))))),
    v.differing > v.differences.length && h("p", { class: "muted" }, `These are the first ${count(v.differences.length)}.`));
}

function lettersView(p, { items, next, cursors, error }, busy) {
  const total = p.parked + p.skipped;
  return h("section", { class: "letters" },
    h("h3", {}, "Dead letters ", h("span", { class: "muted" }, total > 0 ? `${count(p.parked)} parked · ${count(p.skipped)} skipped` : "none")),
    error && h("pre", { class: "error" }, error),
    items.map((l) => letterView(p, l, busy)),
    (next || cursors.length > 1) && h("nav", { class: "pages", "aria-label": "Pages of dead letters" },
      button("Previous", () => turnTo(cursors.slice(0, -1)), { busy: cursors.length === 1 }),
      `Page ${cursors.length}`,
      button("Next", () => turnTo([...cursors, next]), { busy: !next })));
}

function letterView(p, l, busy) {
  return h("details", { "data-key": l.id },
    h("summary", {},
      badge(l.parked ? "parked" : "skipped", l.parked ? "Parked" : "Skipped"),
      h("code", {}, l.key || "no key"),
      h("span", { class: "gist" }, l.error?.slice(0, 200) ?? `${l.event} waits its turn`)),
    h("div", { class: "body" },
      l.upstream && h("p", { class: "advice" }, "This is a copy. Deal with the letter in ", h("a", { href: linkTo(l.upstream) }, l.upstream), ", and it follows."),
      l.error && h("pre", { class: "error", tabindex: 0 }, l.error),
      facts({
        Event: l.event || "pruned", Position: count(l.position), Attempts: String(l.attempts),
        "Last failed": l.attempts > 0 && moment(l.failed), Occurred: l.event && moment(l.time), "Event ID": l.eventId,
      }),
      h("div", { class: "pair" }, block("Payload", l.payload), l.metadata !== "{}" && block("Metadata", l.metadata)),
      block("Stack", l.stack),
      h("div", { class: "actions" },
        p.actions.includes("retry") && button(l.parked ? "Retry this key" : "Retry", () => retry(p, l), { busy, tone: "primary", key: "retry" }),
        p.actions.includes("discard") && !l.upstream && button("Discard…", () => discard(p, l), { busy, tone: "danger", key: "discard" }))));
}
