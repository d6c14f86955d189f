
// The page's state, and the loop that keeps it fresh. This file must come last.

const samples = 120, interval = 1000, patience = 10_000;

const noLetters = (filter = {}) => ({ items: [], causes: [], filter, cursors: [0], due: 0 });

const app = {
  projections: [],
  history: new Map(), // by name, like the next two
  working: new Map(),
  verifications: new Map(),
  repairing: new Set(), // names, until an update has followed the repair
  letters: noLetters(),
  notices: [],
  place: {}, // what the URL selects
  asked: 0, // when the request was made that the statuses came from
};

function render() {
  const focused = document.activeElement, card = focused.closest("#log") ?? document.getElementById("detail");
  show("header", headerView(app));
  show("trouble", app.trouble && h("p", {}, `${app.trouble} ${app.updated ? `This is how things stood at ${app.updated}.` : ""}`));
  show("notices", app.notices.map(noticeView));
  document.body.dataset.stale = !!app.trouble;
  const worst = problems(app.projections).map(([number, , words]) => `${count(number)} ${words}`);
  document.title = [app.trouble && "Not updating", ...worst, app.place.projection, "Projections"].filter(Boolean).join(" · ");
  if (!app.updated) return;
  show("list", listView(app));
  show("detail", detailView(app));
  show("flow", flowView(app));
  show("log", app.mayInspect && logView(app.place, app.log));
  if (!focused.isConnected) (document.getElementById(focused.id) ?? card).focus({ preventScroll: true });
}

async function refresh() {
  const asked = performance.now();
  try {
    const status = JSON.parse(await call("GET", "status", {}, AbortSignal.timeout(patience)));
    if (asked < app.asked) return;
    const isFirst = !app.updated;
    announceRebuilds(status.projections);
    Object.assign(app, status, { asked, trouble: "", updated: new Date().toLocaleTimeString() });
    for (const p of app.projections) {
      // Under steady traffic a healthy projection is often a moment behind, and its state would flicker.
      if (p.state === "catching-up" && !p.error && p.lagSeconds > 0 && p.lagSeconds < 1) p.state = "live";
      sample(p, asked);
    }
    if (isFirst) return await follow();
    app.selected ??= neediest()?.name;
  } catch (error) {
    app.trouble = error.message;
  }
  render();
  await refreshLetters();
}

function announceRebuilds(projections) {
  for (const p of projections) {
    const before = app.projections.find(({ name }) => name === p.name);
    // A rebuild in place counts as done at its start, and then replays.
    const ended = before && !p.rebuild && (p.rebuilt !== before.rebuilt || (before.rebuild && before.inPlace));
    const oneKey = [p.name, ...p.upstreams].some((name) => app.repairing.has(name)); // which the status counts as a rebuild too
    if (ended && !oneKey) queueMicrotask(() => notify(`${p.name} was rebuilt.`, false));
  }
}

// Throughput is how fast the position moves, so it counts the work of every process.
function sample(p, now) {
  const past = app.history.get(p.name) ?? { rates: [], lags: [], replayed: [] }, elapsed = now - past.at;
  if (elapsed < interval / 2) return;
  const rate = past.at === undefined ? [] : [(1000 * Math.max(0, p.position - past.position)) / elapsed];
  const sameRebuild = p.rebuild && past.replayed.filter(({ began }) => began === p.rebuild.began).slice(-10);
  app.history.set(p.name, {
    at: now, position: p.position, rates: [...past.rates, ...rate].slice(-samples), lags: [...past.lags, p.lag].slice(-samples),
    replayed: p.rebuild ? [...sameRebuild, { at: now, began: p.rebuild.began, left: p.rebuild.target - p.rebuild.position }] : [],
  });
}

function neediest() {
  const tests = [(p) => p.state === "halted", (p) => p.state === "stalled", (p) => p.state === "outdated", (p) => p.parked + p.skipped > 0, (p) => p.rebuild, () => true];
  return tests.map((test) => app.projections.find(test)).find(Boolean);
}

// follow shows what the URL selects.
async function follow() {
  const before = app.place, place = (app.place = Object.fromEntries(new URLSearchParams(location.hash.slice(1))));
  const selected = place.projection ?? neediest()?.name;
  if (selected !== app.selected) app.letters = noLetters();
  Object.assign(app, { selected, model: undefined, log: undefined });
  render();
  if (!app.updated) return;
  await Promise.all([refreshLetters(), lookUpModel(place), lookUpEvents(place)]);
  if (place !== app.place) return;
  if (asksForEvents(place)) reveal(document.getElementById("log"));
  else if (place.key !== undefined && app.mayInspect) reveal(document.querySelector(".model") ?? document.getElementById("detail"));
  else if (place.projection) revealDetail();
  else if (before.projection) reveal(document.getElementById("header"));
}

async function keepFresh() {
  try {
    if (!document.hidden) await refresh();
  } finally {
    setTimeout(keepFresh, interval);
  }
}

addEventListener("hashchange", follow);
addEventListener("beforeunload", (event) => {
  // A rebuild goes on without the page. The other actions end with their request.
  if ([...app.working.values()].some(({ action }) => action !== "rebuild")) event.preventDefault();
});
follow();
keepFresh();
