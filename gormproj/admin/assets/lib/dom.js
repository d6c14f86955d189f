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
