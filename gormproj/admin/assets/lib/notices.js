// What the page tells of actions, and asks before them.

// A notice takes the place of the earlier one on its subject, so a success ends a failure. A failure otherwise stays until it is
// dismissed, or isOver says that it no longer holds.
function notify(subject, text, { failed = false, isOver } = {}) {
  const notice = { subject, text, failed, isOver, at: Date.now() };
  app.notices = [notice, ...app.notices.filter((other) => other.subject !== subject)];
  render();
  if (!failed) setTimeout(() => dismiss(notice), 8000);
}

function dismiss(notice) {
  app.notices = app.notices.filter((other) => other !== notice);
  render();
}

function noticeView(notice) {
  return h("div", { class: "notice", "data-key": notice.subject, "data-state": notice.failed ? "halted" : "live" },
    h("p", {}, notice.text), h("span", { class: "muted" }, clock(notice.at)), notice.failed && button("Dismiss", () => dismiss(notice)));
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
