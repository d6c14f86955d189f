// A projection's overview: what is wrong with it, what it owes, and how it is doing.

const storeNames = { table: "tracked table", json: "JSON", memory: "in memory" };

const advice = {
  halted: "It stands before an event that it cannot apply. Fix the cause and resume, or deploy the fix.",
  obstructed: "Something is in its way. It keeps trying, and goes on by itself once the cause is removed.",
  stalled: "It keeps trying, but makes no progress. It goes on by itself once the cause is removed.",
  paused: "Nothing is delivered to it, in any process, until it is resumed.",
  pausedHere: "It is in memory, so it is paused only in the process that answered, until it is resumed or that restarts.",
  pausedTable: "Its intake and compaction wait until it is resumed. Its triggers still log every change.",
  trouble: "It has met an error, and is trying again.",
  running: "It has applied every event, but reports a problem.",
  stopped: "No process is running it.",
};

function projectionView(p) {
  const work = app.working.get(p.name);
  return [
    flowView(p, app.place.flow === "all"),
    h("div", { class: "stack", "data-key": p.name },
      card("status", [h("h3", {}, "Status"), actionsView(p, work)],
        p.state === "outdated" ? outdatedView(p, work) : faultView(p),
        debtsView(p),
        p.intake && intakeView(p.intake),
        p.rebuild && rebuildView(p),
        p.verify && verifyingView(p.verify, work?.action === "verify"),
        !p.registered && !isBridge(p) && muted("This process lacks its code. Rebuild, verify, retry and discard from one that has it."),
        Boolean(p.change) && !p.rebuild && p.state !== "outdated" && muted(`This process waits, as other code has the rows. Here, ${p.change}.`),
        factsView(p)),
      app.verifications.has(p.name) && verificationView(p, app.verifications.get(p.name)),
      !isBridge(p) && p.store !== "table" && lettersView(p, work),
      card("charts", false, h("div", { class: "pair" },
        !app.oneTenant && chartView(p, "rate", "Throughput", "a second"),
        chartView(p, "lag", ...(p.store === "table" ? ["Backlog", "to be logged"] : ["Lag", "behind"]))))),
  ];
}

function adviceOn(p) {
  if (isBridge(p) && p.state === "halted") return advice.obstructed;
  if (p.state === "paused") return { memory: advice.pausedHere, table: advice.pausedTable }[p.store] ?? advice.paused;
  return advice[p.state] ?? (hasTrouble(p) && (p.state === "live" ? advice.running : advice.trouble));
}

function faultView(p) {
  const blocker = blockerOf(p), advised = adviceOn(p);
  if (blocker) {
    return callout("paused", h("p", {}, "It waits for its upstream ", anchor({ projection: blocker.name }, blocker.name), `, which is ${blocker.state}.`), errorView(p.error));
  }
  return advised && callout(hasTrouble(p) ? "stalled" : p.state, h("p", {}, advised), errorView(p.error));
}

function outdatedView(p, work) {
  const way = (action, label, text, options) => h("li", { "data-key": action },
    p.actions.includes(action) ? button(label, () => (action === "rebuild" ? rebuild(p) : keepRows(p)), options) : h("b", {}, label.replace("…", ":")), h("span", {}, text));
  return callout("outdated",
    h("p", {}, "Its rows need a rebuild that does not start by itself."),
    errorView(p.error),
    h("ul", { class: "rows ways" },
      way("rebuild", "Rebuild…", "Replay the log, and replace the rows.", { tone: "primary", busy: !!work }),
      p.mayKeep ? way("resume", "Keep the rows…", "Accept them as they are. They may differ from what the code would make.")
        : h("li", { class: "muted" }, "The rows cannot be kept as they are, for the reason above.")));
}

function debtsView(p) {
  const debts = [p.erasure && `An erasure is owed: ${p.erasure}.`, ...(p.owed ?? []).map((work) => `A repair is owed: ${work}.`)].filter(Boolean);
  return debts.length > 0 && h("div", { class: "callout debts", "data-state": "parked" }, debts.map((text) => h("p", {}, text)));
}

function intakeView({ rows, total, cause }) {
  return h("div", { class: "work intake" },
    h("h3", {}, cause ? "Comparing the table with the log" : "Taking in the table's rows"),
    total > 0 && [progressBar("Intake", rows, total), muted(`About ${count(rows)} of ${plural(total, "row")}`)],
    Boolean(cause) && muted(`It started by itself, because ${cause}.`));
}

function factsView(p) {
  const last = p.lastRebuild, mirrored = p.links.find(({ kind }) => kind === "mirrors")?.source;
  return [
    facts({
      Store: storeNames[p.store] ?? p.store,
      Table: p.table && h("code", {}, p.table),
      Mirrors: mirrored && anchor({ projection: mirrored }, mirrored),
      "Rows to send": p.store === "mirror" && count(p.unsent ?? 0),
      Version: p.version > 0 && p.store !== "table" && String(p.version),
      Partitions: p.partitions > 1 && String(p.partitions),
      [p.store === "ingester" ? "Stream position" : "Position"]: count(p.position),
      "Behind by": p.lagSeconds >= 1 && duration(p.lagSeconds),
    }),
    last && !p.rebuild && h("p", { class: "muted rebuilt" }, `Its last rebuild began at ${moment(last.began)}`, last.cause ? `, by itself, because ${last.cause}.` : ", as it was asked for."),
  ];
}

function actionsView(p, work) {
  const stuck = p.state === "paused" || p.state === "halted";
  const offer = (action, label, onclick, options) => p.actions.includes(action) && button(label, onclick, options);
  return h("div", { class: "actions" },
    stuck ? offer("resume", "Resume", () => steer(p, "resume"), { key: "toggle", tone: "primary" })
      : offer("pause", "Pause", () => steer(p, "pause"), { key: "toggle" }),
    !stuck && p.state !== "outdated" && p.rebuild?.error && offer("resume", "Resume the rebuild", () => steer(p, "resume"), { tone: "primary" }),
    work?.action === "verify" ? button("Stop verifying", work.cancel, { key: "Verify" })
      : offer("verify", "Verify", () => verify(p), { busy: !!work }),
    p.state !== "outdated" && offer("rebuild", "Rebuild…", () => rebuild(p), { busy: !!work || (!!p.rebuild && !p.rebuild.error) }));
}

function chartView(p, measure, title, unit) {
  const points = samplesOf(p), now = app.trouble ? undefined : points.at(-1)?.[measure];
  return h("figure", { class: "chart", "data-key": title },
    h("figcaption", {},
      h("span", {}, `${title} `, now !== undefined && [h("b", {}, plural(Math.round(now), p.store === "table" ? "change" : "event")), ` ${unit}`]),
      h("span", {}, `peak ${count(peakOf(points, measure))}`)),
    plot(points, measure, title),
    h("small", { class: "scale" }, h("span", {}, `${duration(spanOf(points) / 1000)} ago`), h("span", {}, "now")));
}
