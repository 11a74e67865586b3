"use strict";

// TanStack Table searches, sorts, filters and pages. Cells are only ever set as text.
const PAGE_ROWS = 15;
const PRINTED_ROWS = 1000;
const MOST_CHOICES = 50;
const longTables = new Map();
const collator = new Intl.Collator(undefined, { numeric: true });
const thousands = (count) => count.toLocaleString("en-US");
const folded = (text) => text.normalize("NFKC").toLowerCase();

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

async function unpack(base64) {
  const bytes = Uint8Array.from(atob(base64), (char) => char.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

function decoded(column, texts) {
  if (!column) return null;
  const values = column.spelt.map((place) => texts[place]);
  const [tones, aside] = [column.tones, column.aside].map((part) => decoded(part, texts));
  return { ...column, values, tones, aside, text: (row) => values[column.codes[row]] };
}

function definition(column, place) {
  const isNumber = column.kind === "number";
  const byValue = (one, other) => column.codes[one.index] - column.codes[other.index];
  const byText = (one, other) => collator.compare(column.text(one.index), column.text(other.index));
  return {
    id: String(place),
    accessorFn: column.text,
    sortingFn: isNumber ? byValue : byText,
    sortDescFirst: isNumber,
    filterFn: (row, _, choice) => column.text(row.index) === column.values[choice],
    enableGlobalFilter: place === 0, // Its one filter searches the whole row.
  };
}

function cell(column, row) {
  const text = column.text(row);
  const [tone, aside] = [column.tones?.text(row), column.aside?.text(row)];
  const value = tone ? element("span", { className: `chip ${tone}` }, text) : text;
  const small = aside ? [" ", element("small", {}, aside)] : [];
  return element("td", { className: column.kind }, value, ...small);
}

class LongTable {
  constructor(root, columns, total) {
    Object.assign(this, { root, columns, total, size: columns[0].codes.length });
    const searched = columns.filter((column) => column.kind !== "number");
    const lines = [];
    const line = (row) => (lines[row] ??= folded(searched.map((it) => it.text(row)).join("\n")));
    this.model = TableCore.createTable({
      data: Array.from(columns[0].codes.keys()),
      columns: columns.map(definition),
      state: {},
      onStateChange: (change) => this.show(TableCore.functionalUpdate(change, this.state)),
      globalFilterFn: (row, _, query) => line(row.index).includes(query),
      autoResetPageIndex: false,
      getCoreRowModel: TableCore.getCoreRowModel(),
      getFilteredRowModel: TableCore.getFilteredRowModel(),
      getSortedRowModel: TableCore.getSortedRowModel(),
      getPaginationRowModel: TableCore.getPaginationRowModel(),
    });
    this.addControls();
    this.show({ ...this.model.initialState, pagination: { pageIndex: 0, pageSize: PAGE_ROWS } });
  }

  part(selector) {
    return this.root.querySelector(selector);
  }

  addControls() {
    this.part(".controls").hidden = this.size <= PAGE_ROWS;
    this.part(".controls").append(...this.columns.flatMap((it, place) => this.filter(it, place)));
    this.part(".controls").oninput = () => this.applyControls();
    this.part(".previous").onclick = () => this.model.previousPage();
    this.part(".next").onclick = () => this.model.nextPage();
    this.part("thead tr").append(...this.columns.map((it, place) => this.heading(it, place)));
  }

  filter({ kind, title, values }, place) {
    if (kind !== "choice" || values.length < 2 || values.length > MOST_CHOICES) return [];
    const options = values.map((value, code) => new Option(value || "(none)", code));
    const properties = { name: place, ariaLabel: title };
    return [element("select", properties, new Option(`${title}: all`, ""), ...options)];
  }

  heading({ title, kind }, place) {
    const onclick = () => {
      this.model.getColumn(String(place)).toggleSorting();
      this.model.firstPage();
    };
    return element("th", { scope: "col", className: kind }, element("button", { onclick }, title));
  }

  applyControls() {
    const chosen = [...this.root.querySelectorAll("select")].filter((select) => select.value);
    this.show({
      ...this.state,
      globalFilter: folded(this.part("input").value.trim()),
      columnFilters: chosen.map((select) => ({ id: select.name, value: select.value })),
      pagination: { ...this.state.pagination, pageIndex: 0 },
    });
  }

  // Shows just the rows that have the wanted text under each title.
  choose(wanted) {
    this.part("input").value = "";
    for (const select of this.root.querySelectorAll("select")) {
      const { title, values } = this.columns[select.name];
      select.selectedIndex = values.indexOf(wanted[title]) + 1;
    }
    this.part(".controls").hidden = false;
    this.applyControls();
  }

  show(state) {
    this.state = state;
    this.model.setOptions((options) => ({ ...options, state }));
    const line = ({ index }) => element("tr", {}, ...this.columns.map((it) => cell(it, index)));
    this.part("tbody").replaceChildren(...this.model.getRowModel().rows.map(line));
    this.root.querySelectorAll("th").forEach((heading, place) => {
      const order = this.model.getColumn(String(place)).getIsSorted();
      heading.ariaSort = { asc: "ascending", desc: "descending" }[order] ?? "none";
    });
    this.part(".previous").disabled = !this.model.getCanPreviousPage();
    this.part(".next").disabled = !this.model.getCanNextPage();
    this.part(".pager").hidden = this.part(".controls").hidden;
    this.part("output").textContent = this.status();
  }

  status() {
    const { pageIndex, pageSize } = this.state.pagination;
    const [found, first] = [this.model.getRowCount(), pageIndex * pageSize];
    const range = `${thousands(first + 1)}–${thousands(Math.min(first + pageSize, found))}`;
    const shown = found ? `${range} of ${thousands(found)}` : "No match";
    const among = found < this.size ? `, out of ${thousands(this.size)}` : "";
    const cut = `. The page has room for the first ${thousands(this.size)} of ${thousands(this.total)}`;
    return `${shown}${among}${this.size < this.total ? cut : ""}.`;
  }

  setPageSize(pageSize) {
    this.show({ ...this.state, pagination: { pageIndex: 0, pageSize } });
  }
}

unpack(document.getElementById("long-tables").textContent).then(({ texts, tables }) => {
  for (const root of document.querySelectorAll(".long-table")) {
    const { columns, total } = tables[root.dataset.test];
    const own = columns.map((column) => decoded(column, texts));
    longTables.set(root.dataset.test, new LongTable(root, own, total));
    root.ariaBusy = "false";
  }
});

for (const link of document.querySelectorAll("a[data-choose]")) {
  const { table, choose } = link.dataset;
  link.addEventListener("click", () => longTables.get(table).choose(JSON.parse(choose)));
}
