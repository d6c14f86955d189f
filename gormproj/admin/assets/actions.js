// What the buttons do. Like the other scripts here, it is part of one module: they are joined in the order of their names.

// A browser opens six connections to a server, and the updates need some of them.
const maxWorking = 3;

async function steer(p, action) {
  await report(p, action, () => call("POST", action, { projection: p.name }), `${p.name} was ${action}d.`);
}

async function rebuild(p) {
  const downstreams = app.projections.filter(({ upstreams }) => upstreams.includes(p.name));
  const emptied = [p, ...downstreams].filter(({ inPlace }) => inPlace);
  const names = (projections) => projections.map(({ name }) => name).join(", ");
  const consequences = [
    "The whole log is replayed, and the result replaces its rows. Side effects run again, unless they are marked IgnoreOnRebuild.",
    downstreams.length > 0 && `Its downstreams are rebuilt too: ${names(downstreams)}.`,
    emptied.length > 0 ? `Emptied first, so that readers see partial rows until the end: ${names(emptied)}.` : "The old rows are served until the new ones are ready.",
    p.store === "memory" && "It is in memory, so only the process that answers rebuilds it.",
  ];
  if (await confirmed(`Rebuild ${p.name}?`, consequences, "Rebuild")) {
    await work(p, "rebuild", {}, `${p.name} was rebuilt.`);
  }
}

async function verify(p) {
  app.verifications.delete(p.name);
  const answer = await work(p, "verify", {}, `${p.name} was compared with a replay.`);
  if (!answer) return;
  const found = parseExactly(answer), model = (value) => (value === null ? "absent" : pretty(value));
  found.differences = found.differences.slice(0, 100).map((d) => ({ key: d.key, damage: d.damage, live: model(d.live), replayed: model(d.replayed) }));
  app.verifications.set(p.name, found);
  render();
}

function dismissVerification(p) {
  app.verifications.delete(p.name);
  render();
}

async function retry(p, letter) {
  await work(p, "retry", { id: letter.id }, `The retry in ${p.name} succeeded.`);
}

async function discard(p, letter) {
  const consequences = [
    `${p.name} will never apply ${letter.event} at position ${count(letter.position)}${letter.key && ` to ${letter.key}`}, not even in a rebuild. This cannot be undone.`,
    letter.parked && "What else is parked under its key is then retried.",
  ];
  if (await confirmed("Discard this dead letter?", consequences, "Discard")) {
    await work(p, "discard", { id: letter.id }, `The letter in ${p.name} was discarded.`);
  }
}

// work runs an action that may take long, and returns its answer if it succeeded.
async function work(p, action, params, success) {
  if (app.working.size >= maxWorking) return notify(`${maxWorking} actions are under way. Wait for one of them to end.`, true);
  const stop = new AbortController();
  app.working.set(p.name, { action, cancel: () => stop.abort() });
  render();
  return report(p, action, () => call("POST", action, { projection: p.name, ...params }, stop.signal)
    .catch((error) => { if (!stop.signal.aborted) throw error; })
    .finally(() => app.working.delete(p.name)), success);
}

async function report(p, action, request, success) {
  let answer;
  try {
    answer = await request();
    if (answer) notify(success, false);
  } catch (error) {
    const outlook = action === "rebuild" ? "If the rebuild began, it goes on." : "It may have been cut short.";
    notify(`${p.name}, ${action}: ${error.message}${error instanceof NoAnswer ? ` ${outlook}` : ""}`, true);
  }
  app.letters.due = 0;
  await refresh();
  return answer;
}

// A failure stays until it is dismissed.
function notify(text, failed) {
  const notice = h("div", { class: "notice", "data-state": failed ? "halted" : "live" }, h("p", {}, text), failed && button("Dismiss", () => notice.remove()));
  document.getElementById("notices").append(notice);
  if (!failed) setTimeout(() => notice.remove(), 5000);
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
