
// Views build throwaway trees, and patch copies only what differs into the page. So an update
// keeps the focus, the selection and whatever is open. Strings only ever become text nodes.

function h(tag, attributes, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function fill(node, { onclick = null, onsubmit = null, ...attributes }, children) {
  Object.assign(node, { onclick, onsubmit });
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined) node.setAttribute(name, value);
  }
  node.append(...children.flat(Infinity).filter(Boolean));
  return node;
}

// identify names each child by its data-key, or else by its tag, class and turn.
function identify(parent) {
  const nodes = new Map(), turns = new Map();
  for (const node of parent.childNodes) {
    const kind = `${node.nodeName} ${node.dataset?.key ?? node.getAttribute?.("class")}`;
    turns.set(kind, (turns.get(kind) ?? 0) + 1);
    nodes.set(`${turns.get(kind)} ${kind}`, node);
  }
  return nodes;
}

function patchChildren(parent, model) {
  const present = identify(parent), wanted = identify(model);
  for (const [id, node] of present) {
    if (!wanted.has(id)) node.remove();
  }
  let next = parent.firstChild;
  for (const [id, fresh] of wanted) {
    const node = present.get(id) ?? fresh;
    if (node !== fresh) patch(node, fresh);
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

function patch(node, model) {
  if (node instanceof Text) {
    if (node.data !== model.data) node.data = model.data;
    return;
  }
  Object.assign(node, { onclick: model.onclick, onsubmit: model.onsubmit });
  for (const name of new Set([...node.getAttributeNames(), ...model.getAttributeNames()])) {
    const value = model.getAttribute(name);
    if (name === "open" || value === node.getAttribute(name)) continue;
    if (value === null) node.removeAttribute(name);
    else node.setAttribute(name, value);
  }
  patchChildren(node, model);
}

function show(id, ...children) {
  patchChildren(document.getElementById(id), h("div", {}, children));
}

// A busy button is not disabled, which would drop the focus.
function button(label, onclick, { busy = false, tone, key = label } = {}) {
  return h("button", { type: "button", "data-key": key, "data-tone": tone, "aria-disabled": busy, onclick: busy ? null : onclick }, label);
}

// form has a text box for each field, given as name: [label, value]. A new value replaces what was typed.
function form(label, fields, submit) {
  const onsubmit = (event) => {
    event.preventDefault();
    submit(Object.fromEntries(new FormData(event.target)));
  };
  return h("form", { "data-key": label, role: "search", "aria-label": label, onsubmit },
    Object.entries(fields).map(([name, [title, value]]) =>
      h("label", { "data-key": name }, title, h("input", { "data-key": value ?? "", id: `field-${name}`, name, value, autocomplete: "off", spellcheck: false }))),
    h("button", { "aria-disabled": false }, label));
}

function errorView(text) {
  return text && h("pre", { class: "error", tabindex: 0 }, text);
}

function facts(pairs) {
  return h("dl", { class: "facts" }, Object.entries(pairs).map(([term, value]) =>
    value && h("div", { "data-key": term }, h("dt", {}, term), h("dd", {}, value))));
}

const maxShown = 20_000;

// block shows text as it is, and offers as a file what is too long for that.
function block(title, text) {
  const save = () => {
    const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
    h("a", { href, download: `${title.toLowerCase()}.txt` }).click();
    URL.revokeObjectURL(href);
  };
  return text && h("figure", { class: "block", "data-key": title },
    h("figcaption", {}, title),
    h("pre", { tabindex: 0 }, text.slice(0, maxShown)),
    text.length > maxShown && button(`Save all ${count(text.length)} characters`, save));
}
