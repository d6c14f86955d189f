// Calls of the JSON API.

const apiRoot = location.origin + location.pathname.replace(/\/?$/, "/api/");

// NoAnswer means that the handler's answer never came, so the outcome is not known.
class NoAnswer extends Error {}

const lineByLine = "application/x-ndjson";

// queryOf repeats a name for each element of an array, and leaves out what is undefined.
function queryOf(params) {
  return new URLSearchParams(Object.entries(params).flatMap(([name, value]) => [value ?? []].flat().map((one) => [name, one])));
}

// call returns the text of a route's answer, or throws its error. If the answer comes line by line, onLine gets each.
async function call(method, route, params, signal, onLine) {
  let response, text = "";
  try {
    response = await fetch(`${apiRoot}${route}?${queryOf(params)}`, { method, signal });
    const chunks = response.body.pipeThrough(new TextDecoderStream()).getReader();
    for (let chunk = await chunks.read(); !chunk.done; chunk = await chunks.read()) {
      text += chunk.value;
      if (onLine && text.includes("\n")) onLine(JSON.parse(text.split("\n").at(-2)));
    }
  } catch {
    throw new NoAnswer("The server did not answer.");
  }
  const type = response.headers.get("Content-Type");
  if (type !== "application/json" && type !== lineByLine) {
    throw new NoAnswer(`Something else answered, with HTTP ${response.status}: a proxy or a login page, perhaps.`);
  }
  if (type === lineByLine) text = text.split("\n").at(-2);
  const { error, discarded } = !response.ok || type === lineByLine ? JSON.parse(text) : {};
  if (error) throw Object.assign(new Error(error), { discarded });
  return text;
}

// parseExactly keeps as they were written the numbers that a float would change.
function parseExactly(text) {
  return JSON.parse(text, (_, value, context) => {
    if (typeof value !== "number") return value;
    if (context) return String(value) === context.source ? value : JSON.rawJSON(context.source);
    return Math.abs(value) > Number.MAX_SAFE_INTEGER ? "(a number too long for this browser to show)" : value;
  });
}
