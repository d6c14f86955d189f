
const advice = {
  halted: "It stands before an event that it cannot apply. Fix the cause and resume, or deploy the fix.",
  obstructed: "Something is in its way. It keeps trying, and goes on by itself once the cause is removed.",
  stalled: "It keeps trying, but makes no progress. It goes on by itself once the cause is removed.",
  outdated: "Its rows need a rebuild that does not start by itself. Rebuild it, or keep the rows as they are.",
  paused: "Nothing is delivered to it, in any process, until it is resumed.",
  pausedHere: "It is in memory, so it is paused only in the process that answered, until it is resumed or that restarts.",
  trouble: "It has met an error, and is trying again.",
  stopped: "No process is running it.",
};

function detailView(app) {
  const p = app.projections.find(({ name }) => name === app.selected);
  if (!p) return h("p", { class: "empty" }, app.selected ? `There is no projection named “${app.selected}”.` : "Nothing to show yet.");
  const { rates, lags } = app.history.get(p.name);
  const advised = adviceOn(p), work = app.working.get(p.name);
  return h("div", { "data-key": p.name },
    h("div", { class: "title" }, h("h2", {}, p.name), stateBadge(p), actionsView(p, work)),
    advised && h("p", { class: "advice" }, advised),
    !p.registered && !isBridge(p) && h("p", { class: "muted" }, "This process lacks its code. Rebuild, verify, retry and discard from one that has it."),
    errorView(p.error),
    Boolean(p.erasure) && p.erasure !== p.error && h("p", { class: "muted" }, `An erasure is owed: ${p.erasure}.`),
    Boolean(p.change) && !p.rebuild && p.state !== "outdated" && h("p", { class: "muted" }, `This process waits, as other code has the rows. Here, ${p.change}.`),
    facts({
      Store: p.store,
      Version: p.version > 0 && String(p.version),
      Partitions: p.partitions > 0 && String(p.partitions),
      [p.store === "ingester" ? "Stream position" : "Position"]: count(p.position),
      Upstreams: p.upstreams.length > 0 && p.upstreams.map((name) => h("a", { href: linkTo(name) }, name)),
    }),
    h("div", { class: "charts" }, !app.oneTenant && chartView("Throughput", rates, "a second"), chartView("Lag", lags, "behind")),
    p.rebuild && rebuildView(p),
    p.verify && verifyingView(p.verify, work?.action === "verify"),
    app.verifications.has(p.name) && verificationView(p, app.verifications.get(p.name)),
    app.mayInspect && p.hasModels && modelView(p, app.place, app.model),
    p.store !== "ingester" && lettersView(p, app.letters, work));
}

function adviceOn(p) {
  if (isBridge(p) && p.state === "halted") return advice.obstructed;
  if (p.store === "memory" && p.state === "paused") return advice.pausedHere;
  return advice[p.state] ?? (hasTrouble(p) && advice.trouble);
}

function actionsView(p, work) {
  const stuck = p.state === "paused" || p.state === "halted";
  const offer = (action, label, onclick, options) => p.actions.includes(action) && button(label, onclick, options);
  return h("div", { class: "actions" },
    stuck ? offer("resume", "Resume", (click) => steer(p, "resume", click), { key: "toggle", tone: "primary" })
      : offer("pause", "Pause", (click) => steer(p, "pause", click), { key: "toggle" }),
    p.state === "outdated" && offer("resume", "Keep the rows", (click) => steer(p, "resume", click)),
    !stuck && p.rebuild?.error && offer("resume", "Resume the rebuild", (click) => steer(p, "resume", click), { tone: "primary" }),
    work?.action === "verify" ? button("Stop verifying", work.cancel, { key: "Verify" })
      : offer("verify", "Verify", () => verify(p), { busy: !!work }),
    offer("rebuild", "Rebuild…", () => rebuild(p), { busy: !!work || (!!p.rebuild && !p.rebuild.error) }));
}

function chartView(title, values, unit) {
  const span = duration(Math.max(15, values.length - 1) * interval / 1000);
  return h("figure", {},
    h("figcaption", {}, h("span", {}, `${title} `, h("b", {}, plural(Math.round(values.at(-1) ?? 0), "event")), ` ${unit}`), h("span", {}, `peak ${count(Math.max(0, ...values))}`)),
    plot(values, `${title} over the last ${span}`),
    h("small", { class: "scale" }, h("span", {}, `${span} ago`), h("span", {}, "now")));
}

function rebuildView({ name, rebuild: r, restarts }) {
  return h("section", { class: "rebuild" },
    h("h3", {}, r.error ? `The rebuild at version ${r.version} has halted` : `Rebuilding at version ${r.version}`),
    h("progress", { max: 100, value: percent(r), "aria-label": "Rebuild" }),
    h("p", { class: "muted" }, progressText(r), !r.error && ` · ${outlook(r, app.history.get(name).replayed)}`),
    Boolean(r.cause) && h("p", { class: "muted" }, `It has started because ${r.cause}.`),
    restarts > 0 && h("p", { class: "muted" }, "A repair has sent it back to its start. No other will."),
    errorView(r.error));
}

// A replay passes every tenant's events, which are not for one tenant to count.
function progressText(replay) {
  return app.oneTenant ? `${percent(replay)}%` : `${count(replay.position)} of ${plural(replay.target, "event")}`;
}

// outlook goes by how fast the remainder has lately shrunk, as one stretch of the log may be far slower than another.
function outlook({ position, target }, recent) {
  if (position >= target) return "replacing the rows";
  if (recent.length < 3) return "estimating the time";
  const [first, last] = [recent[0], recent.at(-1)], rate = (1000 * (first.left - last.left)) / (last.at - first.at);
  return rate > 0 ? `about ${duration(last.left / rate)} left, at the present rate` : "not gaining at present";
}

function verifyingView(v, ours) {
  return h("section", { class: "verifying" },
    h("h3", {}, ours ? "Verifying" : "A verification was started elsewhere"),
    h("progress", { max: 100, value: percent(v), "aria-label": "Verification" }),
    h("p", { class: "muted" }, `${progressText(v)}, since ${clock(v.began)}`));
}

function verificationView(p, v) {
  return h("section", { class: "verification" },
    h("div", { class: "title" },
      h("h3", {}, v.differing > 0 ? `A replay differs in ${count(v.differing)} of ${plural(v.checked, "model")}` : `A replay matches: ${plural(v.checked, "model")} checked`),
      h("div", { class: "actions" }, button("Dismiss", () => dismissVerification(p)))),
    h("p", { class: "muted" }, `As of ${clock(v.ended)}. Verify again to see what has changed since.`),
    v.differing > 0 && v.liveOnly && h("p", { class: "muted" }, "It has listeners that replays skip, so differences may be by design."),
    v.differences.map((d) => differenceView(p, d)),
    v.differing > v.differences.length && h("p", { class: "muted" }, `These are the first ${count(v.differences.length)}.`));
}

function differenceView(p, d) {
  return h("details", { "data-key": d.key },
    h("summary", {}, h("code", {}, d.key), d.repaired && badge("live", `Repaired at ${clock(d.repaired)}`)),
    h("div", { class: "body" },
      Boolean(d.damage) && h("p", { class: "muted" }, d.damage),
      h("div", { class: "pair" }, block("Live", d.live), block("Replayed", d.replayed)),
      p.actions.includes("rebuild-key") && h("div", { class: "actions" },
        button("Repair this key", () => repair(p, d), { busy: app.working.has(p.name) || !!d.repaired, tone: "primary" }))));
}
