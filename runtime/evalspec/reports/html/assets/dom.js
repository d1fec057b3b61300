// Every string reaches the page through `append`, which makes text nodes and never markup.

const byId = (id) => document.getElementById(id);

/** `h("td.a.b", {title: "…", onclick}, child, …)`. The attributes are optional; empty children are left out. */
function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const isDrawn = tag === "svg" || tag === "path";
  const element = isDrawn ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (value != null) element.setAttribute(name, value);
  }
  return fill(element, children);
}

function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) {
    if (child) element.append(...(typeof child === "string" ? isolateQuotes(child) : [child]));
  }
  return element;
}

const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]/;
const QUOTED = /("(?:[^"\\\n]|\\.){0,500}"|(?<![\p{L}\d])'[^'\n]{0,500}')/u;

/** Left alone, a browser joins two Arabic or Hebrew quotations into one run, and shows the second first. */
function isolateQuotes(text) {
  if (!RIGHT_TO_LEFT.test(text)) return [text];
  const isolated = (part) => Object.assign(document.createElement("bdi"), { textContent: part });
  const parts = text.split(QUOTED);
  return parts.length > 5000 ? [text] : parts.map((part, index) => (index % 2 ? isolated(part) : part));
}

const SIGNS = { passed: "✓", failed: "✕", error: "!", warned: "△", skipped: "–" };
const sign = (status) => h(`span.sign.${status}`, { role: "img", "aria-label": status }, SIGNS[status]);

const clip = (text, limit) => (text.length > limit ? `${text.slice(0, limit)}…` : text);
const figure = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${figure(count)} ${noun}${count === 1 ? "" : "s"}`;
const keyOf = (...parts) => JSON.stringify(parts);
const unique = (items) => [...new Set(items)];

/** A name that may wrap after its underscores. */
const breakable = (name) => name.split(/(?<=[_=])/).map((part) => [part, h("wbr")]);

const pairList = (pairs) =>
  h(
    "dl",
    pairs.map(([name, value]) => [h("dt", name), h("dd", value)]),
  );

/** A table whose long tail of rows comes on request. */
function growingTable(head, items, toRow, first) {
  const body = h("tbody");
  const more = h("button.more", { onclick: () => grow(200) });
  let shown = 0;
  function grow(count) {
    body.append(...items.slice(shown, (shown += count)).map(toRow));
    more.hidden = shown >= items.length;
    more.textContent = `Show more (${figure(items.length - shown)} left)`;
  }
  grow(items.length > first + 2 ? first : items.length);
  return h("div.panel", h("div.scroll", h("table", head, body)), more);
}
