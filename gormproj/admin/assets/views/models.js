// Browsing a projection's models. The URL has the filters as where, the order as sort, and the page as after or before.

const comparisons = ["=", "!=", "<", "<=", ">", ">=", "contains", "starts with", "is null", "is not null"];
const hints = { time: "2024-05-31", boolean: "true or false" };

function modelsView(p) {
  const { where, sort, after, before } = app.place, all = { projection: p.name, view: "models" }, here = { ...all, where, sort };
  const page = answerTo("models", { projection: p.name, where, sort, after, before }, { subject: p.name });
  // A filter that is refused gives no fields, and the forms must outlast that.
  const fields = page.data?.fields ?? (page.error && answerTo("models", { projection: p.name, limit: 1 }).data?.fields), found = page.data;
  const step = (cursor, name) => !page.isEarlier && cursor && { ...here, [name]: cursor };
  return card("models", [h("h3", {}, p.store === "table" ? "Rows" : "Models"), ageView(page)],
    fields && h("div", { class: "pair" }, keyForm(p, fields.filter(({ key }) => key)), filterForm(here, fields)),
    where.length > 0 && h("ul", { class: "filters", "aria-label": "Filters" }, where.map((filter, i) =>
      h("li", { "data-key": filter }, h("code", {}, filter), h("a", { href: link({ ...here, where: where.toSpliced(i, 1) }), "aria-label": `Remove the filter ${filter}` }, "×")))),
    page.error && [errorView(page.error), h("p", {}, anchor(all, "Start again"))],
    found && tableView(found, (field) => sortLink(here, field)),
    found?.models.length === 0 && muted(where.length > 0 ? "No model matches. " : "There are none. ", (after || before) && anchor(here, "Go to the first page")),
    found && pager("models", ["Previous", step(found.previous, "before")], "", ["Next", step(found.next, "after")]));
}

// keyForm has a box for each part of the key. A whole key may be pasted into the first.
function keyForm(p, parts) {
  const open = (typed) => {
    const [first, ...rest] = parts.map((_, i) => typed[`part${i}`]);
    const isWhole = rest.length === 0 || (first.includes(",") && rest.every((value) => value === ""));
    goTo({ projection: p.name, key: isWhole ? first : JSON.stringify([first, ...rest]) });
  };
  return parts.length > 0 && form("Open", parts.map((part, i) => ({ name: `part${i}`, label: part.name, hint: hints[part.kind] })), open);
}

function filterForm(here, fields) {
  const add = ({ field, comparison, value }) => {
    const filter = comparison.includes("null") ? `${field} ${comparison}` : `${field} ${comparison} ${value.trim() || '""'}`;
    goTo({ ...here, where: [...new Set([...here.where, filter])] });
  };
  return form("Filter", [
    { name: "field", label: "Field", options: fields.filter(({ kind }) => kind !== "other").map(({ name }) => name) },
    { name: "comparison", label: "Test", options: comparisons },
    { name: "value", label: "Value" },
  ], add);
}

function sortLink(here, { name, sortable }) {
  const arrow = { [name]: " ↑", [`-${name}`]: " ↓" }[here.sort];
  return sortable ? anchor({ ...here, sort: here.sort === name ? `-${name}` : name }, name, arrow) : name;
}

// tableView begins each row with its key. headingOf gives a field's heading.
function tableView({ fields, models }, headingOf = ({ name }) => name) {
  const parts = fields.filter(({ key }) => key), others = fields.filter(({ key }) => !key);
  const keyHeading = parts.length > 0 ? parts.map((part, i) => [i > 0 && ", ", headingOf(part)]) : "Key";
  return models.length > 0 && h("div", { class: "scroll", tabindex: 0 }, h("table", {},
    h("thead", {}, h("tr", {}, h("th", { scope: "col" }, keyHeading), others.map((field) => h("th", { scope: "col", "data-kind": field.kind }, headingOf(field))))),
    h("tbody", {}, models.map((row) => h("tr", { "data-key": row.key },
      h("th", { scope: "row" }, modelLink(row)),
      row.values ? others.map(({ name, kind }) => h("td", { "data-kind": kind }, cellView(row.values[name], kind)))
        : h("td", { class: "muted", colspan: Math.max(1, others.length) }, "It has no row."))))));
}

function cellView(value, kind) {
  if (value === null || value === undefined) return h("span", { class: "muted" }, value === null ? "null" : "–");
  if (typeof value !== "string") return shorten(compact(value), 60);
  return kind === "time" ? moment(value).replace(" 00:00:00 UTC", "") : shorten(value, 60);
}

function modelLink({ projection, key, label }) {
  return anchor({ projection, key }, keyText(label));
}
