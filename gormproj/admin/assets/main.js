// The page's state, and the loop that keeps it fresh. The scripts are joined into one module, with this one last.

const interval = 1000, hiddenInterval = 5000, patience = 10_000;

const app = {
  projections: [], // with the rest of api/status
  place: readPlace(),
  working: new Map(), // by name, like the next
  verifications: new Map(),
  notices: [],
  clicked: undefined, // the link that is being followed
  round: 0, // rises when every answer is to be read again
  asked: 0, // when the request was made that the statuses came from
};

function render() {
  const focused = document.activeElement, found = faults();
  document.title = titleOf(found);
  Object.assign(document.body.dataset, { stale: !!app.trouble, screen: screenOf(app.place) });
  show("header", headerView());
  show("trouble", app.trouble && h("p", {}, `${app.trouble} ${app.updated ? `This is how things stood at ${clock(app.updated)}.` : ""}`));
  show("notices", app.notices.map(noticeView));
  if (!app.updated) return;
  show("summary", summaryView(found));
  show("list", listView());
  show("detail", screenView(found));
  if (!focused.isConnected) document.getElementById("detail").focus({ preventScroll: true });
  readAnswers();
}

async function refresh() {
  const asked = performance.now(), isFirst = !app.updated;
  try {
    const status = JSON.parse(await call("GET", "status", {}, AbortSignal.timeout(patience)));
    if (asked < app.asked) return;
    accept(status, asked);
  } catch (error) {
    app.trouble = error.message;
  }
  if (isFirst && app.updated) begin();
  else render();
}

function accept(status, asked) {
  const before = app.projections, afterGap = !!app.trouble;
  Object.assign(app, status, { asked, trouble: "", updated: Date.now() });
  for (const p of app.projections) {
    // Under steady traffic a healthy projection is often a moment behind, and its state would flicker.
    if (p.state === "catching-up" && !p.error && !p.intake && p.lagSeconds > 0 && p.lagSeconds < 1) p.state = "live";
    sample(p, app.updated, afterGap);
  }
  app.notices = app.notices.filter((notice) => !notice.isOver?.());
  for (const p of app.projections) announceRebuild(before.find(({ name }) => name === p.name), p);
}

// A rebuild in place counts as done at its start, and then replays.
function announceRebuild(before, p) {
  const ended = before && !p.rebuild && (p.rebuilt !== before.rebuilt || (before.rebuild && before.inPlace));
  if (ended) notify(`${p.name} rebuild`, `${p.name} was rebuilt${p.lastRebuild?.cause ? `, because ${p.lastRebuild.cause}` : ""}.`);
}

// A URL that selects nothing leads to the worst fault, and then says so.
function begin() {
  const [worst] = faults();
  if (location.hash === "") amendPlace(worst ? { projection: worst.p.name } : { view: "all" });
  follow();
}

// A hidden tab still follows the statuses, for its title.
async function keepFresh() {
  try {
    await refresh();
  } finally {
    setTimeout(keepFresh, document.hidden ? hiddenInterval : interval);
  }
}

addEventListener("click", (click) => { app.clicked = click.target.closest("a"); });
addEventListener("popstate", follow);
addEventListener("visibilitychange", () => document.hidden || refresh());
addEventListener("beforeunload", (event) => {
  // A rebuild goes on without the page. The other actions end with their request.
  if ([...app.working.values()].some(({ action }) => action !== "rebuild")) event.preventDefault();
});
ignoreSecondClicks();
keepFresh();
