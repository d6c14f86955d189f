
const apiRoot = location.origin + location.pathname.replace(/\/?$/, "/api/");

// NoAnswer means that the handler's answer never came, so the outcome is not known.
class NoAnswer extends Error {}

// call returns the text of a route's answer, or throws its error.
async function call(method, route, params, signal) {
  let response, text;
  try {
    response = await fetch(`${apiRoot}${route}?${new URLSearchParams(params)}`, { method, signal });
    text = await response.text();
  } catch {
    throw new NoAnswer("The server did not answer.");
  }
  if (response.headers.get("Content-Type") !== "application/json") {
    throw new NoAnswer(`Something else answered, with HTTP ${response.status}: a proxy or a login page, perhaps.`);
  }
  if (!response.ok) throw new Error(JSON.parse(text).error);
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
