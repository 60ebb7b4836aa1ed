// The table of all clusters. Users' text enters the page only as text nodes.
const PAGE = 200;
const byId = (id) => document.getElementById(id);
const bytes = Uint8Array.from(atob(byId("listing").textContent), (byte) => byte.charCodeAt(0));
const unpacked = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
const { clusters, members, counts, total } = await new Response(unpacked).json();

const range = (length, first = 0) => Array.from({ length }, (_, step) => first + step);
const starts = [0];
counts.forEach((count, place) => starts.push(starts[place] + count));
const membersOf = (place) => range(counts[place], starts[place]);
const isText = (name) => ["name", "id", "smiles", "text"].includes(name);
const ticked = new Set();
const opened = new Set();
let found = range(counts.length);
let limit = PAGE;
let sorting = null;
let texts = null;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function shown(name, value) {
  if (value === null || typeof value === "string") return value ?? "";
  if (name === "rate") return `${(100 * value).toFixed(1)}%`;
  if (name === "q_value") return value.toPrecision(2);
  if (name === "size" || name === "positives") return value.toLocaleString("en");
  return String(Number.isInteger(value) ? value : Number(value.toPrecision(4)));
}

const cell = (tag, name, ...children) =>
  element(tag, { className: isText(name) ? "text" : "" }, ...children);
const button = (text, onclick) => element("button", { onclick }, text);

function tickBox(places, label) {
  const onchange = ({ target }) => {
    places.forEach((place) => (target.checked ? ticked.add(place) : ticked.delete(place)));
    draw();
  };
  const checked = places.length > 0 && places.every((place) => ticked.has(place));
  return element("input", { type: "checkbox", checked, onchange, ariaLabel: label });
}

function membersRow(place) {
  const names = Object.keys(members);
  const word = byId("search").value.trim().toLowerCase();
  const isFound = (row) => word !== "" && textOfMember(row).includes(word);
  const rows = membersOf(place);
  const listed = [...rows.filter(isFound), ...rows.filter((row) => !isFound(row))].slice(0, 1000);
  const table = element("table", {}, element("tr", {}, ...names.map((at) => cell("th", at, at))));
  for (const row of listed) {
    const cells = names.map((name) => cell("td", name, shown(name, members[name][row])));
    table.append(element("tr", { className: isFound(row) ? "high" : "" }, ...cells));
  }
  const size = clusters.size[place];
  const note = listed.length < size ? `The first ${listed.length} of ${shown("size", size)}.` : "";
  const colSpan = Object.keys(clusters).length + 1;
  const whole = element("td", { colSpan, className: "text" }, note, table);
  return element("tr", { className: "members" }, whole);
}

function clusterRow(place) {
  const label = clusters.cluster[place];
  const toggle = () => {
    if (!opened.delete(place)) opened.add(place);
    draw();
  };
  const content = (name, text) => {
    if (name === "cluster") return button(`${opened.has(place) ? "\u25be" : "\u25b8"} ${text}`, toggle);
    if (name === "family") return button(text, () => search(`family:${text}`));
    const card = name === "name" && byId(`cluster-${label}`);
    if (!card) return text;
    const picture = card.querySelector("img")?.cloneNode() ?? "";
    return element("a", { href: `#cluster-${label}` }, picture, text);
  };
  const cells = Object.entries(clusters).map(([name, values]) =>
    cell("td", name, content(name, shown(name, values[place]))),
  );
  return element("tr", {}, cell("td", "", tickBox([place], `Select cluster ${label}`)), ...cells);
}

function heading(name) {
  const sort = () => {
    const isAscending = isText(name) || ["cluster", "family", "q_value"].includes(name);
    sorting = { name, sign: sorting?.name === name ? -sorting.sign : isAscending ? 1 : -1 };
    search(byId("search").value);
  };
  const made = cell("th", name, button(name.replace("_", " "), sort));
  if (sorting?.name === name) made.ariaSort = sorting.sign > 0 ? "ascending" : "descending";
  return made;
}

const selection = () => (ticked.size ? [...ticked].sort((a, b) => a - b) : found);

function draw() {
  const table = byId("clusters");
  const all = cell("th", "", tickBox(found, "Select all that are found"));
  table.tHead.replaceChildren(element("tr", {}, all, ...Object.keys(clusters).map(heading)));
  const rowsOf = (place) => [clusterRow(place), ...(opened.has(place) ? [membersRow(place)] : [])];
  table.tBodies[0].replaceChildren(...found.slice(0, limit).flatMap(rowsOf));
  byId("more").hidden = found.length <= limit;
  const sum = (values) => selection().reduce((sum, place) => sum + values[place], 0);
  const [rows, held] = [sum(clusters.size), sum(counts)];
  const count = (value) => shown("size", value);
  const parts = [`${count(found.length)} of ${count(total)} clusters are listed.`];
  parts.push(`An export takes ${ticked.size ? `the ${count(ticked.size)} ticked` : "those"}, with ${count(rows)} rows.`);
  if (held < rows) parts.push(`This page holds only ${count(held)} of those rows; the file of labels has all.`);
  byId("status").textContent = parts.join(" ");
}

function textOfMember(row) {
  return [members.id[row], (members.smiles ?? members.text)?.[row]].join("\n").toLowerCase();
}

function search(query) {
  byId("search").value = query;
  const word = query.trim().toLowerCase();
  const [, column, label] = word.match(/^(family|cluster):\s*(\d+)$/) ?? [];
  found = range(counts.length);
  if (clusters[column]) {
    found = found.filter((place) => clusters[column][place] === Number(label));
  } else if (word) {
    const textOf = (place) => [clusters.name[place].toLowerCase(), ...membersOf(place).map(textOfMember)];
    texts ??= found.map((place) => textOf(place).join("\n"));
    found = found.filter((place) => texts[place].includes(word) || `${clusters.cluster[place]}` === word);
  }
  if (sorting) {
    const values = clusters[sorting.name];
    const isEmpty = (place) => values[place] === null || values[place] === "";
    const order = (a, b) => sorting.sign * ((values[a] > values[b]) - (values[a] < values[b]));
    found.sort((a, b) => isEmpty(a) - isEmpty(b) || order(a, b));
  }
  limit = PAGE;
  draw();
}

// A spreadsheet would run a text that starts like a formula.
function field(value) {
  if (typeof value !== "string") return value ?? "";
  const isFormula = /^(\s*[-=+@\uff1d\uff0b\uff0d\uff20]|[\t\r\n])/.test(value) && !isFinite(value);
  return `"${isFormula ? "'" : ""}${value.replaceAll('"', '""')}"`;
}

function download(name, lines) {
  const text = lines.map((line) => `${line.map(field).join(",")}\n`).join("");
  const href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  element("a", { href, download: name }).click();
}

const line = (columns, place) => Object.values(columns).map((values) => values[place]);
byId("export-clusters").onclick = () =>
  download("clusters.csv", [Object.keys(clusters), ...selection().map((place) => line(clusters, place))]);
byId("export-members").onclick = () => {
  const linesOf = (place) => membersOf(place).map((row) => [clusters.cluster[place], ...line(members, row)]);
  download("members.csv", [["cluster", ...Object.keys(members)], ...selection().flatMap(linesOf)]);
};
byId("more").onclick = () => {
  limit += PAGE;
  draw();
};
byId("search").oninput = ({ target }) => search(target.value);
for (const link of document.querySelectorAll("[data-search]")) {
  link.onclick = () => search(link.dataset.search);
}
byId("tools").hidden = false;
draw();
