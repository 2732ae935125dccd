// @ts-check
/* global search */
"use strict";
/** @typedef {Node | string} Content */

const MOST_ROWS = 200;
/** @type {(id: string) => any} */
const byId = (id) => document.getElementById(id);
/** @type {{metrics: Entry[], counters: Entry[], matrix: Entry, words: Entry[], ids: Entry[], tables: Entry, vendors: Entry}} */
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

/** One key may have several names. The first has the short address.
 * @type {Map<string, Entry>} */
const entries = new Map();
/** @type {(...parts: string[]) => string} */
const address = (...parts) => parts.map(encodeURIComponent).join("/");
for (const entry of [...data.metrics, ...data.counters]) {
  const short = entry.key ? address(entry.vendor, entry.key) : address(entry.name);
  entry.address = entries.has(short) ? address(entry.vendor, entry.key, entry.name) : short;
  entries.set(entry.address, entry);
}
/** @type {(vendor: string, key: string, name: string) => Entry | undefined} */
const counterOf = (vendor, key, name) => entries.get(address(vendor, key, name)) ?? entries.get(address(vendor, key));
/** @type {(entry: Entry | undefined, name?: string) => Content} */
const link = (entry, name = entry?.name) => (entry ? element("a", [name], { href: "#" + entry.address }) : name);
/** @type {(entry: Entry) => string} */
const reach = ({ only_on: gpus = [], only_from: tools = [] }) =>
  (gpus.length || tools.length ? "only" : "") + (gpus.length ? ` on ${gpus.join(", ")}` : "") +
  (tools.length ? ` from ${tools.join(", ")}` : "");
/** @type {(text: string | null) => Content} */
const code = (text) => (text ? element("code", [text]) : "");
/** @type {(cell: Entry | undefined) => Content} */
const badge = (cell) =>
  cell ? element("span", [cell.fidelity + (reach(cell) ? "*" : "")],
    { className: cell.fidelity, title: [reach(cell), cell.caveat].filter(Boolean).join(". ") }) : "";
/** @type {(items: Content[], separator?: string) => Content} */
const joined = (items, separator = ", ") =>
  items.length ? element("span", items.flatMap((item) => [separator, item]).slice(1)) : "";
/** @type {(names: string[]) => Content} */
const metricLinks = (names) => joined(names.map((name) => link(entries.get(address(name)), name)));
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
  return table(title, ["Vendor", "Formula", "Counters", "Fidelity", "Caveat", "Applies to", "Evidence"],
    mappings.map((mapping) => [
      mapping.vendor + (mapping.instance ? ` [${mapping.instance}]` : ""), code(mapping.formula),
      joined(mapping.counters.map((/** @type {string} */ name, /** @type {number} */ i) =>
        link(counterOf(mapping.vendor, mapping.keys[i], name), name))),
      badge(mapping), mapping.caveat ?? "", reach(mapping), `${mapping.verified}: ${mapping.source}`]));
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

/** @type {(ids: Entry[]) => string} */
const idsOn = (ids) => ids.map(({ id, device }) => `${id} on ${device}`).join(", ");

/** @type {(counter: Entry) => Content[]} */
const counterPage = (counter) => [
  element("h2", [`${counter.name} (${counter.vendor})`]),
  facts([["Vendor's id", `${counter.id ?? ""}`], ["Unit", `${counter.unit ?? "unknown"} (${counter.reading})`],
    ["Meaning", counter.description], ["Caveat", counter.caveat], ["Cannot prove", counter.cannot_prove],
    ["Metrics", metricLinks(counter.metrics)],
    ["Only from", counter.only_from.join(", ")], ["Perfetto ids", idsOn(counter.perfetto_ids)],
    ["In a tool's list", idsOn(counter.list_positions)],
    ["Capabilities", counter.capabilities.join(", ")], ["Also called", counter.aliases.join(", ")],
    ["Once called", counter.old_names.join(", ")], ["Source", counter.source], ...nextSteps(counter)]),
  ...table("Where it exists", ["Applies to", "Equation", "Facts"],
    counter.variants.map((/** @type {Entry} */ variant) => [scope(variant) || "any", code(variant.equation),
      variant.facts.map((/** @type {Entry} */ fact) => `${fact.label}: ${fact.value}`).join("; ")])),
  ...mappingTable(`As ${counter.metrics[0]}`, [...counter.mappings, ...counter.equivalents])];

/** @type {(text: string) => Content} */
const statusLine = (text) => element("p", [text], { className: "soft", role: "status" });
/** @type {(text: string) => string} */
const squashed = (text) => text.toLowerCase().replace(/[^a-z0-9]/g, "");

/** What `catalog show` answers for ids, as in "145", "mali:145", "145 adreno-660" or a piece of a config.
 * @type {(query: string, vendor: string) => Content[] | null} */
function idAnswer(query, vendor) {
  const [, prefix, rest] = query.match(/^\s*(\w+):(.*)/) ?? [];
  const named = Object.hasOwn(data.vendors, prefix?.toLowerCase()) && data.vendors[prefix.toLowerCase()];
  const text = named ? rest : query, only = named || vendor;
  const list = String.raw`((?:[\s,;[\]]*(?:0x[\da-f]+|\d+)(?![\w-]|\.\d))+)`;
  const [, plain, after = ""] = text.match(new RegExp(String.raw`^${list}[\s,;[\]]*(?:on )?(.*)`, "i")) ?? [];
  const device = Object.entries(data.tables).find(([name]) => squashed(name) === squashed(after))?.[1];
  const labelled = text.replace(/#.*/, "").matchAll(new RegExp(String.raw`\b(?:counter_ids|ids?)(?:-list)?"?[ \t:=]*${list}`, "gi"));
  const lists = plain && (device || !after) ? [plain] : [...labelled].map((match) => match[1]);
  const ids = [...new Set(lists.join(" ").match(/\w+/g) ?? [])].map(Number);
  if (!ids.length) {
    return null;
  }
  const hits = ids.flatMap((id) =>
    data.ids.filter((hit) => hit.id === id && (device ? hit.device === device : !only || hit.vendor === only)));
  return [
    statusLine(!hits.length ? "No known device has that id. `cbridge probe` reads a device's own."
      : device ? `${device} was not probed, and ids vary by driver.`
        : `What an id names differs between GPUs and drivers. Add a device, as in "${ids[0]} ${hits.find((hit) => hit.device)?.device ?? "DEVICE"}".`),
    ...table(`Ids (${hits.length})`, ["Counter", "Device", "Id", "Unit", "Metric"], hits.map((hit) => {
      const counter = counterOf(hit.vendor, hit.key, hit.name);
      return [link(counter, hit.name), hit.device ?? `${hit.vendor} (vendor's id)`, `${hit.id}`,
        counter?.unit ?? "unknown", metricLinks(counter?.metrics.slice(0, 1) ?? [])];
    }))];
}

/** @type {() => Content} */
const legend = () => element("p", [
  badge({ fidelity: "exact" }), " The vendor's definition is the metric's. ",
  badge({ fidelity: "approximate" }), " The same quantity, measured another way. ",
  badge({ fidelity: "proxy" }), " Another quantity that moves with it. ",
  "* Only on some GPUs, or only from a tool. Blank: not available."], { className: "soft", id: "legend" });

/** @type {(query: string, vendor: string) => Content[]} */
function overview(query, vendor) {
  /** @type {(entry: Entry) => boolean} */
  const ofVendor = (entry) => !vendor || entry.vendor === vendor;
  const all = { metrics: data.metrics.filter((metric) => !vendor || metric.mappings.some(ofVendor)),
    counters: query.trim() || vendor ? data.counters.filter(ofVendor) : [] };
  const { metrics, counters } = query.trim() ? search(query, all, data.words) : all;
  return [
    statusLine(metrics.length + counters.length === 0 ? "Nothing matches."
      : counters.length > MOST_ROWS ? `Showing the first ${MOST_ROWS} of ${counters.length} counters.`
        : `Open a metric for its caveats before you compare vendors. Search to reach all ${data.counters.length} counters.`),
    metrics.length ? legend() : "",
    ...table(`Metrics (${metrics.length})`, ["Metric", "Unit", ...columns, "Meaning"],
      metrics.map((metric) => [link(metric), metric.unit,
        ...columns.map((column) => badge(support.get(metric.name)?.[column])), metric.description])),
    ...table(`Counters (${counters.length})`, ["Counter", "Vendor", "Producer", "Unit", "Metric", "Meaning"],
      counters.slice(0, MOST_ROWS).map((counter) => [link(counter), counter.vendor,
        counter.only_from.join(", ") || "The usual driver", counter.unit ?? "unknown",
        metricLinks(counter.metrics.slice(0, 1)), counter.description ?? ""]))];
}

/** @type {(hash: string) => Entry | undefined} */
function entryAt(hash) {
  try {
    return entries.get(address(...hash.split("/").map(decodeURIComponent)));
  } catch {
    return undefined;
  }
}

/** The address holds the whole view: an entry, or "?q=WORDS&vendor=NAME".
 * @type {() => void} */
function draw() {
  const hash = location.hash.slice(1), entry = entryAt(hash);
  const state = new URLSearchParams(hash.startsWith("?") ? hash : "");
  const query = state.get("q") ?? "", vendor = state.get("vendor") ?? "";
  if (!entry) {
    byId("search").value = query;
    byId("vendor").value = vendor;
  }
  document.title = entry ? `${entry.name} - cbridge catalog` : "cbridge catalog";
  byId("view").replaceChildren(...(entry
    ? (entry.key ? counterPage : metricPage)(entry)
    : idAnswer(query, vendor) ?? overview(query, vendor)));
  scrollTo(0, 0);
}

for (const vendor of new Set(data.counters.map((counter) => counter.vendor))) {
  byId("vendor").append(element("option", [vendor]));
}
addEventListener("input", () => {
  const state = [["q", byId("search").value], ["vendor", byId("vendor").value]].filter(([, value]) => value);
  // Typing is one step back, not one for each key.
  history[location.hash.startsWith("#?") ? "replaceState" : "pushState"](null, "", `#?${new URLSearchParams(state)}`);
  draw();
});
addEventListener("hashchange", draw);
draw();
