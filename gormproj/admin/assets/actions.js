// What the buttons do.

// A browser opens six connections to a server, and the updates need some of them.
const maxWorking = 3;

function steer(p, action) {
  return report({ subject: `${p.name} steering`, what: `${p.name}, ${action}`, success: `${p.name} was ${action}d.` }, () => call("POST", action, { projection: p.name }));
}

async function keepRows(p) {
  const consequences = ["It stops being outdated, and its rows stay as they are. They may differ from what a rebuild would give, until the next one."];
  if (await confirmed(`Keep the rows of ${p.name}?`, consequences, "Keep the rows")) {
    await report({ subject: `${p.name} rebuild`, what: `${p.name}, keeping the rows`, success: `${p.name} keeps its rows.` }, () => call("POST", "resume", { projection: p.name }));
  }
}

async function rebuild(p) {
  const downstreams = downstreamsOf(p), emptied = [p, ...downstreams].filter(({ inPlace }) => inPlace), isTable = p.store === "table";
  const consequences = [
    isTable ? "The table is compared with the log, and the rows that differ are logged. The table itself is not changed."
      : "The whole log is replayed, and the result replaces its rows. No side effect runs again, unless OnReset undoes it.",
    p.store === "mirror" && "It calls OnReset, if it has one, and sends every row again.",
    downstreams.length > 0 && `Its downstreams are rebuilt too: ${names(downstreams)}.`,
    emptied.length > 0 ? `Emptied first, so that readers see partial rows until the end: ${names(emptied)}.` : "The old rows are served until the new ones are ready.",
    p.store === "memory" && "It is in memory, so only the process that answers rebuilds it.",
    app.oneTenant && "This rebuilds every tenant's rows.",
  ];
  if (await confirmed(`Rebuild ${p.name}?`, consequences, "Rebuild")) {
    // An update announces the end of any other, whoever began it.
    await work(p, "rebuild", {}, { success: isTable && `${p.name} was compared with the log.`, unanswered: "If the rebuild began, it goes on." });
  }
}

function rebuildKey(p, key) {
  const label = keyText(key);
  return work(p, "rebuild-key", { key }, { about: key, what: `${p.name}, repairing ${label}`, success: `The model ${label} of ${p.name} was repaired.` });
}

async function verify(p) {
  const rival = p.verify && !p.verify.abandoned && `One began at ${clock(p.verify.began)}. If it runs in the process that answers, you share its result. Otherwise this one ends it.`;
  if (rival && !(await confirmed(`Verify ${p.name} too?`, [rival], "Verify"))) return;
  app.verifications.delete(p.name);
  const answer = await work(p, "verify", {}, { success: `${p.name} was verified: its overview has the result.` });
  if (answer) app.verifications.set(p.name, { ...parseExactly(answer), ended: Date.now() });
  render();
}

// warningsOn says what else a retry or a discard would do.
function warningsOn(p) {
  const reached = [p, ...downstreamsOf(p)], rebuilding = reached.filter((other) => other.rebuild);
  return [
    ...reached.map(({ name, state }) => state === "paused" && `${name} is paused, but this applies events to it all the same.`),
    rebuilding.length > 0 && `This may send a running rebuild back to its start: ${names(rebuilding)}.`,
  ].filter(Boolean);
}

// aboutLetter is what a retry and a discard have in common. A failure is over once the projection has no letters.
function aboutLetter(p, letter, doing, done) {
  const which = letter.key ? keyText(letter.key) : `the event at position ${count(letter.position)}`;
  return {
    subject: `${p.name} letter ${letter.parked ? letter.key : letter.id}`, isOver: hasNoLetters(p),
    what: `${p.name}, ${doing} ${which}`, success: `${p.name}: ${done} ${which} succeeded.`,
  };
}

function hasNoLetters({ name }) {
  return () => app.projections.every((p) => (p.name !== name && !p.upstreams.includes(name)) || lettersOf(p) === 0);
}

async function retry(p, letter) {
  const warnings = warningsOn(p);
  if (warnings.length > 0 && !(await confirmed("Retry now?", warnings, "Retry"))) return;
  await work(p, "retry", { id: letter.id }, aboutLetter(p, letter, "retrying", "the retry of"));
}

async function discard(p, letter) {
  const consequences = [
    `${p.name} will never apply ${letter.event} at position ${count(letter.position)}${letter.key && ` to ${letter.key}`}, not even in a rebuild. This cannot be undone.`,
    letter.parked && "What else is parked under its key is then retried.",
    ...warningsOn(p),
  ];
  if (await confirmed("Discard this dead letter?", consequences, "Discard")) {
    await work(p, "discard", { id: letter.id }, aboutLetter(p, letter, "discarding a letter of", "the discard for"));
  }
}

async function retryAll(p, filter) {
  const subject = `${p.name} retry-all`, what = `${p.name}, retrying all`;
  const counted = await report({ subject, what }, () => call("GET", "retriable", { projection: p.name, ...filter }));
  if (!counted) return;
  const { letters } = JSON.parse(counted);
  if (letters === 0) return notify(subject, `${p.name} has no such letters to retry. A copy follows its upstream's letter, so retry that.`);
  const consequences = [
    filter.key && `They have the key ${keyText(filter.key)}.`,
    filter.cause && `They have failed with “${filter.cause}”, or are parked under the same keys. A key whose retry was interrupted is finished too.`,
    "Those that fail again stay dead letters, with all that is parked behind them.",
    ...warningsOn(p),
  ];
  if (!(await confirmed(`Retry ${plural(letters, "dead letter")} of ${p.name}?`, consequences, "Retry all"))) return;
  const answer = await work(p, "retry-all", filter, { what, isOver: hasNoLetters(p), stopped: `${p.name}: the retry was stopped. Repeat it to finish.` });
  if (!answer) return;
  const done = JSON.parse(answer);
  notify(subject, `${p.name}: ${count(done.applied)} of ${plural(done.letters, "letter")} applied, and ${count(done.failed)} failed again.`, { failed: done.failed > 0, isOver: hasNoLetters(p) });
}

// work runs an action that may take long, and returns its answer if it succeeded. Its wording is that of report.
async function work(p, action, params, { about, stopped, ...wording }) {
  if (app.working.size >= maxWorking) return notify("busy", `${maxWorking} actions are under way. Wait for one of them to end.`, { failed: true, isOver: () => app.working.size < maxWorking });
  const stop = new AbortController(), task = { action, cancel: () => stop.abort() };
  const subject = wording.subject ?? [p.name, action, about].filter(Boolean).join(" ");
  const showProgress = (progress) => {
    task.progress = progress;
    render();
  };
  app.working.set(p.name, task);
  render();
  return report({ what: `${p.name}, ${action}`, ...wording, subject }, async () => {
    try {
      return await call("POST", action, { projection: p.name, ...params }, stop.signal, action === "retry-all" && showProgress);
    } catch (error) {
      if (!stop.signal.aborted) throw error;
      if (stopped) notify(subject, stopped);
    } finally {
      app.working.delete(p.name);
    }
  });
}

// report makes a request, and tells how it went in a notice on the subject. what names the request in a failure.
async function report({ subject, what, success, isOver, unanswered = "It may have been cut short." }, request) {
  let answer;
  app.notices = app.notices.filter((notice) => notice.subject !== subject);
  try {
    answer = await request();
    if (answer && success) notify(subject, success);
  } catch (error) {
    let text = `${what}: ${error.message}${error instanceof NoAnswer ? ` ${unanswered}` : ""}`;
    if (error.discarded) {
      notify(`${subject} discarded`, success);
      text = `${what}: the next letter failed: ${error.message.replace(/^.*?what followed it failed: /s, "")}`;
    }
    notify(subject, text, { failed: true, isOver });
  }
  await refresh();
  askAgain();
  return answer;
}
