
// The page's state, and the loop that keeps it fresh. This file must come last.

const samples = 120, interval = 1000, patience = 10_000;

const noLetters = (cursors = [0]) => ({ items: [], cursors, due: 0 });

const app = {
  projections: [],
  history: new Map(), // by name, like the next two
  working: new Map(),
  verifications: new Map(),
  letters: noLetters(),
  asked: 0, // when the request was made that the statuses came from
};

function render() {
  const detail = document.getElementById("detail"), hadFocus = detail.contains(document.activeElement);
  show("header", headerView(app));
  show("trouble", app.trouble && h("p", {}, `${app.trouble} ${app.updated ? `This is how things stood at ${app.updated}.` : ""}`));
  document.body.dataset.stale = !!app.trouble;
  if (!app.updated) return;
  show("list", listView(app));
  show("detail", detailView(app));
  show("flow", flowView(app));
  const counts = ["halted", "stalled"].map((state) => [app.projections.filter((p) => p.state === state).length, state]);
  document.title = [...counts.filter(([count]) => count > 0).map((count) => count.join(" ")), "Projections"].join(" · ");
  if (hadFocus && document.activeElement === document.body) detail.focus({ preventScroll: true }); // what had it is gone
}

async function refresh() {
  const asked = performance.now();
  try {
    const status = JSON.parse(await call("GET", "status", {}, AbortSignal.timeout(patience)));
    if (asked < app.asked) return;
    Object.assign(app, status, { asked, trouble: "", updated: new Date().toLocaleTimeString() });
    for (const p of app.projections) {
      // Under steady traffic a healthy projection is often a moment behind, and its state would flicker.
      if (p.state === "catching-up" && p.lagSeconds > 0 && p.lagSeconds < 1) p.state = "live";
      sample(p, asked);
    }
    app.selected ??= neediest()?.name;
  } catch (error) {
    app.trouble = error.message;
  }
  render();
  await refreshLetters();
}

// Throughput is how fast the position moves, so it counts the work of every process.
function sample(p, now) {
  const past = app.history.get(p.name) ?? { rates: [], lags: [] }, elapsed = now - past.at;
  if (elapsed < interval / 2) return;
  const rate = past.at === undefined ? [] : [(1000 * Math.max(0, p.position - past.position)) / elapsed];
  app.history.set(p.name, { at: now, position: p.position, rates: [...past.rates, ...rate].slice(-samples), lags: [...past.lags, p.lag].slice(-samples) });
}

function neediest() {
  const tests = [(p) => p.state === "halted", (p) => p.state === "stalled", (p) => p.parked + p.skipped > 0, (p) => p.rebuild, () => true];
  return tests.map((test) => app.projections.find(test)).find(Boolean);
}

// Letters can be large, so they are read again when their number changes, and otherwise at a pace that suits their size.
async function refreshLetters() {
  const p = app.projections.find(({ name }) => name === app.selected), total = p ? p.parked + p.skipped : 0;
  const current = total === app.letters.total || (app.letters.next && total > app.letters.total);
  if (app.trouble || (current && performance.now() < app.letters.due)) return;
  const letters = (app.letters = { ...(total > 0 ? app.letters : noLetters()), total, due: Infinity });
  try {
    const text = total > 0 ? await call("GET", "dead-letters", { projection: p.name, after: letters.cursors.at(-1) }, AbortSignal.timeout(6 * patience)) : '{"letters":[]}';
    const page = parseExactly(text);
    if (letters !== app.letters) return;
    if (page.letters.length === 0 && letters.cursors.length > 1) return turnTo(letters.cursors.slice(0, -1));
    const items = page.letters.map((l) => ({ ...l, payload: pretty(l.payload), metadata: pretty(l.metadata) }));
    Object.assign(letters, { items, next: page.next, error: "", due: performance.now() + 5000 + text.length / 100 });
  } catch (error) {
    Object.assign(letters, { error: error.message, due: performance.now() + 5000 });
  }
  render();
}

function turnTo(cursors) {
  app.letters = { ...app.letters, cursors, due: 0 };
  return refreshLetters();
}

function select() {
  app.selected = new URLSearchParams(location.hash.slice(1)).get("projection") ?? neediest()?.name;
  app.letters = noLetters();
  render();
  refreshLetters();
}

async function keepFresh() {
  try {
    if (!document.hidden) await refresh();
  } finally {
    setTimeout(keepFresh, interval);
  }
}

addEventListener("hashchange", select);
addEventListener("beforeunload", (event) => {
  // A rebuild goes on without the page. The other actions end with their request.
  if ([...app.working.values()].some(({ action }) => action !== "rebuild")) event.preventDefault();
});
select();
keepFresh();
