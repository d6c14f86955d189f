// Rebuilds and verifications, while they run and afterwards.

function rebuildView(p) {
  const r = p.rebuild;
  return h("div", { class: "work rebuild" },
    h("h3", {}, r.error ? `The rebuild at version ${r.version} has halted` : `Rebuilding at version ${r.version}`),
    progressBar("Rebuild", r.position, r.target),
    muted(progressText(r), !r.error && ` · ${outlook(p)}`),
    Boolean(r.cause) && h("p", {}, `It started by itself, because ${r.cause}.`),
    p.restarts > 0 && muted("A repair has sent it back to its start. No other will."),
    errorView(r.error));
}

// A replay passes every tenant's events, which are not for one tenant to count.
function progressText({ position, target }) {
  return app.oneTenant ? `${percent(position, target)}%` : `${count(position)} of ${plural(target, "event")}`;
}

// outlook goes by how fast the remainder has lately shrunk, as one stretch of the log may be far slower than another.
function outlook(p) {
  const left = ({ rebuild }) => rebuild.target - rebuild.position;
  const recent = samplesOf(p).filter(({ rebuild }) => rebuild?.began === p.rebuild.began).slice(-10);
  if (left(p) <= 0) return p.inPlace ? "finishing" : "replacing the rows";
  if (recent.length < 3) return "estimating the time";
  const [first, last] = [recent[0], recent.at(-1)], rate = (1000 * (left(first) - left(last))) / (last.at - first.at);
  return rate > 0 ? `about ${duration(left(last) / rate)} left, at the present rate` : "not gaining at present";
}

function verifyingView(v, ours) {
  if (v.abandoned && !ours) {
    return h("p", { class: "muted verifying" }, `A verification that began at ${moment(v.began)} was cut short, as its process has ended. It has no result: verify again.`);
  }
  return h("div", { class: "work verifying" },
    h("h3", {}, ours ? "Verifying" : "A verification was started elsewhere"),
    progressBar("Verification", v.position, v.target),
    muted(`${progressText(v)}, since ${clock(v.began)}`));
}

function verificationView(p, v) {
  const dismissed = () => {
    app.verifications.delete(p.name);
    render();
  };
  const other = p.store === "table" ? "The log" : "A replay", checked = plural(v.checked, p.store === "table" ? "row" : "model"), shown = v.differences.slice(0, 100);
  return card("verification",
    [h("h3", {}, v.differing > 0 ? `${other} differs in ${count(v.differing)} of ${checked}` : `${other} matches: ${checked} checked`), h("div", { class: "actions" }, button("Dismiss", dismissed))],
    muted(`As of ${clock(v.ended)}. Verify again to see what has changed since.`),
    v.differing > 0 && v.liveOnly && muted("It has listeners that replays skip, so differences may be by design."),
    shown.map((d) => differenceView(p, d)),
    v.differing > shown.length && muted(`These are the first ${count(shown.length)}.`));
}

function differenceView(p, d) {
  const model = (value) => (value === null ? "absent" : pretty(value));
  const repair = async () => {
    if (await rebuildKey(p, d.key)) d.repaired = Date.now();
    render();
  };
  return h("details", { "data-key": d.key },
    h("summary", {}, h("code", {}, keyText(d.key)), d.repaired && badge("live", `Repaired at ${clock(d.repaired)}`)),
    h("div", { class: "body" },
      Boolean(d.damage) && muted(d.damage),
      h("div", { class: "pair" }, block("Live", model(d.live)), block("Replayed", model(d.replayed))),
      h("div", { class: "actions" },
        p.actions.includes("rebuild-key") && button("Repair this key", repair, { busy: app.working.has(p.name) || !!d.repaired, tone: "primary" }),
        app.mayInspect && anchor({ projection: p.name, key: d.key }, "Its history"))));
}
