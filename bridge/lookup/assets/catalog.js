// @ts-check
"use strict";
/** @typedef {Record<string, any>} Entry */
/** @typedef {Node | string} Content */

const MOST_ROWS = 200;
/** @type {(id: string) => any} */
const byId = (id) => document.getElementById(id);
/** @type {{metrics: Entry[], counters: Entry[], matrix: Entry}} */
const data = JSON.parse(byId("data").textContent);
/** @type {Map<string, Entry>} */
const support = new Map(data.matrix.metrics.map((/** @type {Entry} */ row) => [row.name, row.support]));
/** @type {string[]} */
const columns = data.matrix.columns.map((/** @type {Entry} */ column) => column.name);

/** Catalog text only ever becomes text nodes.
 * @type {(tag: string, children: Content[], properties?: object) => HTMLElement} */
function element(tag, children, properties = {}) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

/** @type {(entry: Entry) => string} */
const anchor = (entry) =>
  "#" + (entry.key ? [entry.vendor, entry.key] : [entry.name]).map(encodeURIComponent).join("/");
/** @type {(entry: Entry) => HTMLElement} */
const link = (entry) => element("a", [entry.name], { href: anchor(entry) });
/** @type {(text: string | null) => Content} */
const code = (text) => (text ? element("code", [text]) : "");
/** @type {(cell: Entry | undefined) => Content} */
const badge = (cell) =>
  cell ? element("span", [cell.fidelity], { className: cell.fidelity, title: cell.caveat ?? "" }) : "";
/** @type {(items: Content[], separator?: string) => Content} */
const joined = (items, separator = ", ") =>
  items.length ? element("span", items.flatMap((item) => [separator, item]).slice(1)) : "";
/** @type {(names: string[]) => Content} */
const metricLinks = (names) => joined(names.map((name) => link({ name })));
/** @type {(entry: Entry) => string} */
const scope = (entry) => [...entry.gpus, ...entry.producers].join(", ");

/** @type {(title: string, header: string[], rows: Content[][]) => Content[]} */
function table(title, header, rows) {
  /** @type {(tag: string, cells: Content[]) => HTMLElement} */
  const row = (tag, cells) => element("tr", cells.map((cell) => element(tag, [cell])));
  const body = rows.map((cells) => row("td", cells));
  return rows.length ? [element("h2", [title]), element("table", [row("th", header), ...body])] : [];
}

/** @type {(rows: [string, Content | null][]) => HTMLElement} */
const facts = (rows) =>
  element("dl", rows.flatMap(([label, value]) => (value ? [element("dt", [label]), element("dd", [value])] : [])));

/** @type {(title: string, mappings: Entry[]) => Content[]} */
function mappingTable(title, mappings) {
  /** @type {(vendor: string, name: string) => Content} */
  const counterLink = (vendor, name) => {
    const counter = data.counters.find((other) => other.vendor === vendor && other.name === name);
    return counter ? link(counter) : name;
  };
  return table(title, ["Vendor", "Formula", "Counters", "Fidelity", "Caveat", "Applies to", "Evidence"],
    mappings.map((mapping) => [
      mapping.vendor + (mapping.instance ? ` [${mapping.instance}]` : ""), code(mapping.formula),
      joined(mapping.counters.map((/** @type {string} */ name) => counterLink(mapping.vendor, name))),
      badge(mapping), mapping.caveat ?? "", scope(mapping), `${mapping.verified}: ${mapping.source}`]));
}

/** @type {(entry: Entry) => [string, Content][]} */
const nextSteps = (entry) => entry.next.map((/** @type {string} */ step) => ["Next", step]);

/** @type {(metric: Entry) => Content[]} */
const metricPage = (metric) => [
  element("h2", [metric.name]),
  facts([["Unit", metric.unit], ["Meaning", metric.description], ["When high", metric.high],
    ["Cannot prove", metric.cannot_prove], ["Points to", metric.pressure],
    ["Plausible", `${metric.min} to ${metric.max.toLocaleString("en")}`], ...nextSteps(metric)]),
  ...mappingTable("How each vendor gives it", metric.mappings)];

/** @type {(counter: Entry) => Content[]} */
const counterPage = (counter) => [
  element("h2", [`${counter.name} (${counter.vendor})`]),
  facts([["Id", `${counter.id ?? ""}`], ["Unit", `${counter.unit ?? "unknown"} (${counter.reading})`],
    ["Meaning", counter.description], ["Caveat", counter.caveat], ["Cannot prove", counter.cannot_prove],
    ["Metrics", metricLinks(counter.metrics)],
    ["Perfetto ids", counter.perfetto_ids.map((/** @type {Entry} */ known) => `${known.id} on ${known.device}`).join(", ")],
    ["Capabilities", counter.capabilities.join(", ")], ["Also called", counter.aliases.join(", ")],
    ["Once called", counter.old_names.join(", ")], ["Source", counter.source], ...nextSteps(counter)]),
  ...table("Where it exists", ["Applies to", "Equation", "Facts"],
    counter.variants.map((/** @type {Entry} */ variant) => [scope(variant) || "any", code(variant.equation),
      variant.facts.map((/** @type {Entry} */ fact) => `${fact.label}: ${fact.value}`).join("; ")])),
  ...mappingTable(`As ${counter.metrics[0]}`, [...counter.mappings, ...counter.equivalents])];

/** @type {(text: string) => string} */
const plain = (text) => text.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, " ").trim();

for (const entry of [...data.metrics, ...data.counters]) {
  const ids = [entry.id, ...(entry.perfetto_ids ?? []).map((/** @type {Entry} */ known) => known.id)];
  entry.ids = ids.filter(Number.isInteger);
  entry.plainName = plain(entry.name);
  entry.plainText = plain([entry.name, entry.vendor, entry.pressure, entry.description,
    ...(entry.aliases ?? []), ...(entry.old_names ?? [])].join(" "));
}

/** @type {(entries: Entry[], query: string) => Entry[]} */
function ranked(entries, query) {
  const words = plain(query).split(" ");
  const id = query.trim() ? Number(query.replace(/^\s*\w+:/, "")) : NaN;
  /** @type {(entry: Entry) => number} */
  const score = (entry) =>
    entry.ids.includes(id) || entry.plainName === plain(query) ? 100
      : words.every((word) => entry.plainText.includes(word))
        ? 1 + words.filter((word) => entry.plainName.includes(word)).length + (entry.metrics?.length ? 0.5 : 0)
        : 0;
  return entries.map((entry) => ({ entry, score: score(entry) })).filter((hit) => hit.score > 0)
    .sort((a, b) => b.score - a.score).map((hit) => hit.entry);
}

/** @type {(query: string, vendor: string) => Content[]} */
function overview(query, vendor) {
  /** @type {(entry: Entry) => boolean} */
  const ofVendor = (entry) => !vendor || entry.vendor === vendor;
  const metrics = ranked(data.metrics.filter((metric) => !vendor || metric.mappings.some(ofVendor)), query);
  const counters = query.trim() || vendor ? ranked(data.counters.filter(ofVendor), query) : [];
  const summary = metrics.length + counters.length === 0 ? "Nothing matches."
    : counters.length > MOST_ROWS ? `Showing the first ${MOST_ROWS} of ${counters.length} counters.`
    : `A shared name is not permission to compare across vendors: open a metric for its caveats. Search to reach all ${data.counters.length} counters.`;
  return [
    element("p", [summary], { className: "soft", role: "status" }),
    ...table(`Metrics (${metrics.length})`, ["Metric", "Unit", ...columns, "Meaning"],
      metrics.map((metric) => [link(metric), metric.unit,
        ...columns.map((column) => badge(support.get(metric.name)?.[column])), metric.description])),
    ...table(`Counters (${counters.length})`, ["Counter", "Vendor", "Ids", "Unit", "Metric", "Meaning"],
      counters.slice(0, MOST_ROWS).map((counter) => [link(counter), counter.vendor,
        [...new Set(counter.ids)].join(", "), counter.unit ?? "unknown",
        metricLinks(counter.metrics.slice(0, 1)), counter.description ?? ""]))];
}

/** @type {() => void} */
function draw() {
  const entry = [...data.metrics, ...data.counters].find((other) => anchor(other) === location.hash);
  document.title = entry ? `${entry.name} - cbridge catalog` : "cbridge catalog";
  byId("view").replaceChildren(...(entry
    ? (entry.key ? counterPage : metricPage)(entry)
    : overview(byId("search").value, byId("vendor").value)));
  scrollTo(0, 0);
}

for (const vendor of new Set(data.counters.map((counter) => counter.vendor))) {
  byId("vendor").append(element("option", [vendor]));
}
addEventListener("input", () => {
  if (location.hash) {
    history.pushState(null, "", "#");
  }
  draw();
});
addEventListener("hashchange", draw);
draw();
