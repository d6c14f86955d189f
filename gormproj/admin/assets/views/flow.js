// The picture has a column for the ingesters if there are any, one for the log's events and the tracked tables,
// and one for each step down the chains. Lines into and out of the selection stand out.

const box = { height: 26, pitch: 33, letter: 7.3, padding: 12, gap: 44, top: 26 };

// flowView shows all projections, or all that are linked to the selected one. Choosing another of those leaves the picture as it is.
function flowView(selected, whole) {
  const { columns, log } = arrange(whole ? app.projections : familyOf(selected));
  const { width, height } = measure(columns, log), nodes = columns.flat(), lit = new Set();
  const light = (node) => {
    if (!node || lit.has(node)) return;
    lit.add(node);
    node.from.forEach(light);
  };
  light(selected && nodes.find((node) => node.p === selected));
  nodes.filter((node) => node.p?.upstreams.includes(selected?.name)).forEach((node) => lit.add(node));
  const placeOf = (name) => ({ projection: name, flow: whole ? "all" : undefined });
  return h("section", { id: "flow", class: "card", "data-whole": whole, "aria-label": "How events flow" },
    h("div", { class: "title" }, h("h3", {}, "Flow"), h("span", { class: "muted legend" }, "A dashed line is a relation or a lookup."),
      selected && h("a", { class: "age", href: link({ projection: selected.name, flow: whole ? undefined : "all" }) }, whole ? "Show its chain" : "Show all")),
    h("div", { class: "scroll", tabindex: 0 }, svg("svg", { width, height, viewBox: `0 0 ${width} ${height}` },
      svg("rect", { class: "source", x: log.x, y: 1, width: log.width, height: height - 2, rx: 8 }),
      svg("text", { class: "caption", x: log.x + 12, y: 15 }, "Event log"),
      [false, true].map((shine) => svg("g", { class: "edges", "data-lit": shine },
        [log, ...nodes].filter((to) => lit.has(to) === shine).map((to) => to.from.map((from) => edgeView(from, to))))),
      nodes.map((node) => nodeView(node, lit.has(node), Boolean(selected) && node.p === selected, placeOf)))));
}

function familyOf(p) {
  const family = new Set([p]);
  for (const member of family) [...upstreamsOf(member), ...downstreamsOf(member)].forEach((other) => family.add(other));
  return app.projections.filter((other) => family.has(other));
}

// measure gives each node, and the log, its place and its width.
function measure(columns, log) {
  const height = Math.max(...columns.map((column) => column.length), 1) * box.pitch + box.top + 8;
  let x = 8;
  for (const column of columns) {
    const width = Math.max(8, ...column.map((node) => node.name.length)) * box.letter + 2 * box.padding + (column.some((node) => node.p) ? 12 : 0);
    const pitch = (height - box.top - 8) / column.length;
    column.forEach((node, i) => Object.assign(node, { x, width, y: box.top + (i + 0.5) * pitch }));
    if (column === log.events) Object.assign(log, { x: x - 6, width: width + 12, y: (height + box.top - 8) / 2 });
    x += width + box.gap;
  }
  return { width: x - box.gap + 8, height };
}

// arrange makes nodes that know what they are fed from, and sorts them into columns.
function arrange(projections) {
  const node = (name, p) => ({ name, p, from: [] });
  const events = new Map(projections.flatMap((p) => p.events).sort().map((name) => [name, node(name)]));
  const readers = new Map(projections.filter((p) => p.store !== "ingester").map((p) => [p.name, node(p.name, p)]));
  const tables = [...readers.values()].filter(({ p }) => p.store === "table");
  const log = { events: [...events.values(), ...tables], from: projections.filter((p) => p.store === "ingester").map((p) => node(p.name, p)) };
  for (const { p, from } of readers.values()) {
    // Of a projection that is not registered here, only all of its upstreams together are known.
    const sources = p.registered ? p.sources : p.upstreams.filter((name) => !p.upstreams.some((other) => readers.get(other)?.p.upstreams.includes(name)));
    from.push(...[...p.events.map((name) => events.get(name)), ...sources.map((name) => readers.get(name))].filter(Boolean));
    if (from.length === 0 && p.store !== "table") from.push(log);
  }

  const columns = [log.events], places = new Map([[log, 1]]);
  const place = (column) => column.forEach((member, i) => places.set(member, (i + 0.5) / column.length));
  const pull = ({ from }) => from.reduce((sum, source) => sum + (places.get(source) ?? 0), 0) / from.length;
  place(log.events);
  for (let rest = [...readers.values()].filter((reader) => !tables.includes(reader)); rest.length > 0; rest = rest.filter((reader) => !places.has(reader))) {
    const ready = rest.filter(({ from }) => from.every((source) => places.has(source)));
    columns.push((ready.length > 0 ? ready : rest).sort((a, b) => pull(a) - pull(b))); // two versions can make a cycle
    place(columns.at(-1));
  }
  return { log, columns: log.from.length > 0 ? [log.from, ...columns] : columns };
}

function edgeView(from, to) {
  const start = from.x + from.width, middle = to.x - box.gap / 2;
  const uses = to.p?.links.filter(({ source }) => source === from.p?.name).map(({ kind }) => kind) ?? [];
  return svg("path", { "data-relation": uses.some((kind) => kind !== "listens to" && kind !== "mirrors"), d: `M${start},${from.y} C${middle},${from.y} ${middle},${to.y} ${to.x - 5},${to.y} h5 m-5,-3 l5,3 l-5,3` },
    uses.length > 0 && svg("title", {}, `${to.name} ${uses.join(" and ")} ${from.name}`));
}

function nodeView({ name, p, x, y, width }, lit, selected, placeOf) {
  const parts = [
    svg("title", {}, p ? `${name}: ${p.state}` : name),
    svg("rect", { x, y: y - box.height / 2, width, height: box.height, rx: p ? 6 : box.height / 2 }),
    p && svg("circle", { cx: x + 12, cy: y, r: 4 }),
    svg("text", { x: x + box.padding + (p ? 10 : 0), y }, name),
  ];
  return p ? svg("a", { class: "node", "data-key": name, href: link(placeOf(name)), "data-state": p.state, "data-lit": lit, "aria-current": selected }, parts)
    : svg("g", { class: "node", "data-key": name, "data-lit": lit }, parts);
}
