// A place is what the URL's fragment selects. Every view has one, so links, Back and reloading need no other state.

function link(place) {
  return `#${queryOf(place)}`;
}

function readPlace() {
  const query = new URLSearchParams(location.hash.slice(1));
  return { ...Object.fromEntries(query), where: query.getAll("where") };
}

function screenOf(place) {
  if (place.id || place.position) return "event";
  if (place.view === "log" || place.aggregate || place.name) return "log";
  if (place.projection === undefined) return "home";
  if (place.key !== undefined) return "model";
  return place.view === "models" ? "models" : "projection";
}

// subjectOf is the same for two places that differ only in a page or a filter.
function subjectOf(place) {
  return JSON.stringify([screenOf(place), place.projection, place.key, place.id, place.position]);
}

function goTo(place) {
  if (link(place) === location.hash) return askAgain();
  history.pushState(null, "", link(place));
  follow();
}

// amendPlace changes the URL without a step in the history.
function amendPlace(place) {
  history.replaceState(history.state, "", link(place));
  app.place = readPlace();
}

// follow shows what the URL selects. Only another subject starts at the top; the browser brings back the scrolling of an earlier visit.
function follow() {
  const content = document.getElementById("detail"), former = app.place, isNew = history.state === null;
  const origin = isNew ? app.clicked : undefined;
  app.clicked = undefined;
  history.replaceState({ visited: true }, "");
  app.place = readPlace();
  const holdsStill = isNew && (subjectOf(former) === subjectOf(app.place) || (screenOf(former) === "projection" && origin?.closest("#flow")));
  // A shorter view would pull the page from under the pointer.
  content.style.minHeight = holdsStill && scrollY > 0 ? `${innerHeight - content.getBoundingClientRect().top}px` : "";
  for (const one of document.forms) one.reset();
  render();
  if (isNew && !holdsStill) scrollTo(0, 0);
  revealSelection(origin);
}

// revealSelection scrolls the list and the graph within their own boxes, but not the one in which the choice was made.
function revealSelection(origin) {
  for (const box of document.querySelectorAll("#list, #flow .scroll")) {
    const frame = box.getBoundingClientRect(), chosen = box.querySelector("[aria-current=true]")?.getBoundingClientRect();
    const shift = (start, end) => (chosen[start] < frame[start] || chosen[end] > frame[end] ? (chosen[start] + chosen[end] - frame[start] - frame[end]) / 2 : 0);
    if (chosen && !box.contains(origin ?? null)) box.scrollBy(shift("left", "right"), shift("top", "bottom"));
  }
}

// The first half of a double click may put another control under the pointer, which the second must not press.
function ignoreSecondClicks() {
  let last = { time: -Infinity };
  addEventListener("click", (click) => {
    if (click.detail === 0) return; // by keyboard
    const control = click.target.closest("a, button, summary"), label = control?.textContent;
    const soon = click.detail > 1 || click.timeStamp - last.time < 400;
    if (control && soon && label !== last.label && Math.hypot(click.x - last.x, click.y - last.y) < 30) {
      click.preventDefault();
      click.stopPropagation();
      return;
    }
    last = { time: click.timeStamp, x: click.x, y: click.y, label };
  }, { capture: true });
}
