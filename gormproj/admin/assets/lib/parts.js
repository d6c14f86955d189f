// The small parts that views are made of.

const stateNames = { live: "Live", "catching-up": "Catching up", paused: "Paused", stopped: "Stopped", outdated: "Outdated", stalled: "Stalled", halted: "Halted" };

function badge(state, text = stateNames[state] ?? state) {
  return h("span", { class: "badge", "data-state": state }, text);
}

function muted(...children) {
  return h("p", { class: "muted" }, children);
}

// card takes the class by which an update knows it, and its heading.
function card(name, heading, ...children) {
  return h("section", { class: `card ${name}` }, heading && h("div", { class: "title" }, heading), children);
}

function callout(state, ...children) {
  return h("div", { class: "callout", "data-state": state }, children);
}

// A busy button is not disabled, which would drop the focus.
function button(label, onclick, { busy = false, tone, key = label } = {}) {
  return h("button", { type: "button", "data-key": key, "data-tone": tone, "aria-disabled": busy, onclick: busy ? null : onclick }, label);
}

function anchor(place, ...children) {
  return h("a", { href: link(place) }, children);
}

function tab(place, label, current) {
  return h("a", { href: link(place), "aria-current": current }, label);
}

// form has a control for each field, given as { name, label, value, hint, options }. The URL keeps what was submitted, so the form is then reset.
function form(label, fields, submit) {
  const onsubmit = (event) => {
    event.preventDefault();
    const values = Object.fromEntries(new FormData(event.target));
    event.target.reset();
    submit(values);
  };
  const control = ({ name, value, hint, options }) => (options
    ? h("select", { name }, options.map((option) => h("option", { "data-key": option }, option)))
    : h("input", { name, value, placeholder: hint, autocomplete: "off", autocapitalize: "off", spellcheck: false }));
  return h("form", { "data-key": label, role: "search", "aria-label": label, onsubmit },
    fields.map((field) => h("label", { "data-key": field.name }, field.label, control(field))),
    h("button", { "aria-disabled": false }, label));
}

// pager takes each direction as [label, place]. Without a place, it leads nowhere.
function pager(subject, back, middle, onward) {
  const step = ([label, place]) => h("a", { class: "step", "data-key": label, href: place ? link(place) : undefined, "aria-disabled": !place }, label);
  return Boolean(back[1] || onward[1] || middle) && h("nav", { class: "pages", "aria-label": `Pages of ${subject}` }, step(back), h("span", { class: "muted" }, middle), step(onward));
}

function errorView(text) {
  return text && h("pre", { class: "error", tabindex: 0 }, text);
}

function facts(pairs) {
  return h("dl", { class: "facts" }, Object.entries(pairs).map(([term, value]) =>
    value && h("div", { "data-key": term }, h("dt", {}, term), h("dd", {}, value))));
}

function progressBar(label, done, all) {
  return h("progress", { max: 100, value: percent(done, all), "aria-label": label });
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
