// What the buttons do. Like the other scripts here, it is part of one module: they are joined in the order of their names.

// A browser opens six connections to a server, and the updates need some of them.
const maxWorking = 3;

// The button turns into its opposite, which the second half of a double click must not press.
async function steer(p, action, click) {
  if (click.detail > 1) return;
  await report(p, action, () => call("POST", action, { projection: p.name }), `${p.name} was ${action}d.`);
}

async function rebuild(p) {
  const downstreams = app.projections.filter(({ upstreams }) => upstreams.includes(p.name));
  const emptied = [p, ...downstreams].filter(({ inPlace }) => inPlace);
  const consequences = [
    "The whole log is replayed, and the result replaces its rows. No side effect runs again, unless OnReset undoes it.",
    p.store === "mirror" && "It calls OnReset, if it has one, and sends every row again.",
    downstreams.length > 0 && `Its downstreams are rebuilt too: ${names(downstreams)}.`,
    emptied.length > 0 ? `Emptied first, so that readers see partial rows until the end: ${names(emptied)}.` : "The old rows are served until the new ones are ready.",
    p.store === "memory" && "It is in memory, so only the process that answers rebuilds it.",
  ];
  if (await confirmed(`Rebuild ${p.name}?`, consequences, "Rebuild")) {
    await work(p, "rebuild", {}); // the next update announces its end, whoever began it
  }
}

async function verify(p) {
  const rival = p.verify && `One began at ${clock(p.verify.began)}. If it runs in the process that answers, you share its result. Otherwise this one ends it.`;
  if (rival && !(await confirmed(`Verify ${p.name} too?`, [rival], "Verify"))) return;
  app.verifications.delete(p.name);
  const answer = await work(p, "verify", {}, `${p.name} was compared with a replay.`);
  if (!answer) return;
  const found = parseExactly(answer), model = (value) => (value === null ? "absent" : pretty(value));
  found.differences = found.differences.slice(0, 100).map((d) => ({ key: d.key, damage: d.damage, live: model(d.live), replayed: model(d.replayed) }));
  app.verifications.set(p.name, { ...found, ended: Date.now() });
  render();
}

function dismissVerification(p) {
  app.verifications.delete(p.name);
  render();
}

async function repair(p, difference) {
  app.repairing.add(p.name);
  const answer = await work(p, "rebuild-key", { key: difference.key }, `${difference.key} was rebuilt.`);
  app.repairing.delete(p.name);
  if (!answer) return;
  difference.repaired = Date.now();
  render();
}

// warningsOn says what else a retry or a discard would do.
function warningsOn(p) {
  const reached = app.projections.filter((other) => other.name === p.name || other.upstreams.includes(p.name));
  const rebuilding = reached.filter((other) => other.rebuild);
  return [
    ...reached.map(({ name, state }) => state === "paused" && `${name} is paused, but this applies events to it all the same.`),
    rebuilding.length > 0 && `This sends a running rebuild back to its start: ${names(rebuilding)}.`,
  ].filter(Boolean);
}

async function retry(p, letter) {
  const warnings = warningsOn(p);
  if (warnings.length > 0 && !(await confirmed("Retry now?", warnings, "Retry"))) return;
  await work(p, "retry", { id: letter.id }, `The retry in ${p.name} succeeded.`);
}

async function retryAll(p, filter) {
  const which = filter.cause || filter.key ? "that match" : "of this projection";
  if (!(await confirmed(`Retry all dead letters ${which}?`, ["Those that fail again stay dead letters.", ...warningsOn(p)], "Retry all"))) return;
  const answer = await work(p, "retry-all", filter);
  if (!answer) return;
  const { succeeded, failed } = JSON.parse(answer);
  notify(`${p.name}: ${count(succeeded)} succeeded, and ${count(failed)} failed again.`, failed > 0);
}

async function discard(p, letter) {
  const consequences = [
    `${p.name} will never apply ${letter.event} at position ${count(letter.position)}${letter.key && ` to ${letter.key}`}, not even in a rebuild. This cannot be undone.`,
    letter.parked && "What else is parked under its key is then retried.",
    ...warningsOn(p),
  ];
  if (await confirmed("Discard this dead letter?", consequences, "Discard")) {
    await work(p, "discard", { id: letter.id }, `The letter in ${p.name} was discarded.`);
  }
}

// work runs an action that may take long, and returns its answer if it succeeded.
async function work(p, action, params, success) {
  if (app.working.size >= maxWorking) return notify(`${maxWorking} actions are under way. Wait for one of them to end.`, true);
  const stop = new AbortController();
  const task = { action, cancel: () => stop.abort() };
  const showProgress = (progress) => {
    task.progress = progress;
    render();
  };
  app.working.set(p.name, task);
  render();
  return report(p, action, () => call("POST", action, { projection: p.name, ...params }, stop.signal, action === "retry-all" && showProgress)
    .catch((error) => { if (!stop.signal.aborted) throw error; })
    .finally(() => app.working.delete(p.name)), success);
}

async function report(p, action, request, success) {
  let answer;
  try {
    answer = await request();
    if (answer && success) notify(success, false);
  } catch (error) {
    const fate = action === "rebuild" ? "If the rebuild began, it goes on." : "It may have been cut short.";
    if (error.discarded) notify(success, false);
    if (error.discarded) notify(`${p.name}, the next letter: ${error.message.replace(/^.*?what followed it failed: /s, "")}`, true);
    else notify(`${p.name}, ${action}: ${error.message}${error instanceof NoAnswer ? ` ${fate}` : ""}`, true);
  }
  app.letters.due = 0;
  await refresh();
  return answer;
}

// A failure stays until it is dismissed. A repeat takes the place of the earlier notice.
function notify(text, failed) {
  const notice = { text, failed };
  app.notices = [notice, ...app.notices.filter((other) => other.text !== text)];
  render();
  if (!failed) setTimeout(() => dismiss(notice), 5000);
}

function dismiss(notice) {
  app.notices = app.notices.filter((other) => other !== notice);
  render();
}

function noticeView(notice) {
  return h("div", { class: "notice", "data-key": notice.text, "data-state": notice.failed ? "halted" : "live" },
    h("p", {}, notice.text), notice.failed && button("Dismiss", () => dismiss(notice)));
}

function confirmed(question, consequences, verb) {
  const dialog = document.getElementById("confirm");
  return new Promise((resolve) => {
    const answer = (yes) => () => { resolve(yes); dialog.close(); };
    dialog.replaceChildren(
      h("h2", { id: "question" }, question),
      h("div", { id: "consequence" }, consequences.map((text) => text && h("p", {}, text))),
      h("div", { class: "actions" }, button("Cancel", answer(false)), button(verb, answer(true), { tone: "danger" })));
    dialog.onclose = () => dialog.open || resolve(false); // the event comes late, and may be an earlier question's
    dialog.showModal();
  });
}
