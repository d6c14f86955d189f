// The answers that views show. A view asks for them as it is drawn, and they are read again for as long as it does.

const answers = new Map(); // by URL, the most recently wanted last
const keptAnswers = 30; // so that Back shows a view at once

// answerTo returns { data, error, at }. Until an answer comes, it has the data of the last one with the same subject, such as the previous page.
// A new signature means that the answer is likely to have changed.
function answerTo(route, params, { subject, signature } = {}) {
  const url = `${route}?${queryOf(params)}`, answer = answers.get(url) ?? { route, params, subject: subject && `${route} ${subject}` };
  const earlier = !answer.at && answer.subject && [...answers.values()].findLast((other) => other.subject === answer.subject && other.data);
  answers.delete(url);
  answers.set(url, Object.assign(answer, { wanted: true, signature }));
  return earlier ? { data: earlier.data, isEarlier: true } : answer;
}

// A costly answer, such as one that takes a replay, is read less often.
function isDue({ at, cost, signature, read }) {
  const age = Date.now() - at;
  return !at || read.round !== app.round || age > Math.max(2000, 20 * cost) || (signature !== read.signature && age > Math.max(500, 5 * cost));
}

// readAnswers follows each drawing of the page.
function readAnswers() {
  for (const [url, answer] of answers) {
    if (!answer.wanted) {
      answer.reading?.abort();
      if (answers.size > keptAnswers) answers.delete(url);
    } else if (!answer.reading && !document.hidden && !app.trouble && isDue(answer)) {
      readAnswer(answer);
    }
    answer.wanted = false;
  }
}

async function readAnswer(answer) {
  const reading = (answer.reading = new AbortController()), began = Date.now(), read = { round: app.round, signature: answer.signature };
  let found, size = 0;
  try {
    const text = await call("GET", answer.route, answer.params, AbortSignal.any([reading.signal, AbortSignal.timeout(120_000)]));
    [found, size] = [{ data: parseExactly(text), error: "" }, text.length];
  } catch (error) {
    found = { data: undefined, error: error.message };
  }
  answer.reading = undefined;
  if (!reading.signal.aborted) Object.assign(answer, found, { read, at: Date.now(), asOf: began, cost: Date.now() - began + size / 2000 });
  render();
}

// askAgain has every answer read anew, as after an action.
function askAgain() {
  app.round++;
  render();
}

function ageView({ asOf, reading }) {
  const seconds = (Date.now() - asOf) / 1000;
  if (!asOf) return h("span", { class: "age muted" }, "Reading…");
  return h("span", { class: "age muted" }, `As of ${clock(asOf)}`,
    seconds >= 10 && [`, ${duration(seconds)} ago · `, reading ? "reading again…" : h("button", { type: "button", class: "quiet", onclick: askAgain }, "Read again")]);
}
