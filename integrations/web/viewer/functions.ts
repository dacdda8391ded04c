// The searchable list of functions, beside the chosen one's text.

import { button, fill, h, searchBox, select } from "./dom.ts";
import { amount, bytes, counted, signed } from "./format.ts";
import { Listing } from "./listing.ts";
import { shortName } from "./names.ts";
import { Rows } from "./rows.ts";
import { type Sizes, type TextSource, type View, matchNames } from "./view.ts";

const ORDERS = { after: "Largest after", before: "Largest before", grown: "Grown most", shrunk: "Shrunk most" };
const WEIGHTS: Record<keyof typeof ORDERS, (sizes: Sizes) => number> = {
  after: (it) => it.after,
  before: (it) => it.before,
  grown: (it) => it.after - it.before,
  shrunk: (it) => it.before - it.after,
};

export class Functions {
  readonly element: HTMLElement;
  readonly #search = searchBox("Search the functions", "Search by name", () => this.#filter());
  readonly #order = select("Order of the functions", ORDERS, () => this.#filter());
  readonly #count = h("span", { className: "muted count", role: "status" });
  readonly #detail = h("section", { className: "detail texts", ariaLabel: "The chosen function" });
  readonly #listings = [new Listing("before"), new Listing("after")];
  readonly #rows = new Rows({
    label: "Functions",
    rowHeight: 48,
    render: (row) => this.#row(this.#shown[row]),
    onSelect: (row) => this.#choose(this.#shown[row]),
  });
  readonly #searchCalls: (name: string) => void;
  #view!: View;
  #source!: TextSource;
  #shown: number[] = [];
  #chosen = -1;

  constructor(searchCalls: (name: string) => void) {
    this.#searchCalls = searchCalls;
    const toolbar = h("div", "toolbar", this.#search, this.#order, this.#count);
    this.element = h("div", "panel", toolbar, h("div", "split wide-detail", this.#rows.element, this.#detail));
  }

  show(view: View, source: TextSource, isSameModule: boolean): void {
    // Only the input's functions keep their places from run to run.
    const isKept = isSameModule && typeof this.#view.functions[this.#chosen]?.inputIndex === "number";
    if (!isSameModule) this.#search.value = "";
    [this.#view, this.#source] = [view, source];
    this.#choose(isKept ? this.#chosen : -1);
    this.#filter();
  }

  open(place: number): void {
    this.#search.value = "";
    this.#choose(place);
    this.#filter();
    this.#rows.element.focus();
  }

  #filter(): void {
    const { functions } = this.#view;
    const weight = WEIGHTS[this.#order.value as keyof typeof ORDERS];
    const matches = this.#search.value.split(/\s+/).map((word) => matchNames(this.#view, word));
    this.#shown = [...functions.keys()]
      .filter((place) => matches.every((names) => names[place]))
      .toSorted((a, b) => weight(functions[b]) - weight(functions[a]));
    const all = counted(functions.length, "function");
    fill(this.#count, this.#shown.length === functions.length ? all : `${amount(this.#shown.length)} of ${all}`);
    this.#rows.reset(this.#shown.length, this.#shown.indexOf(this.#chosen));
  }

  #choose(place: number): void {
    this.#chosen = place;
    if (place < 0) return fill(this.#detail, h("p", "empty", "Choose a function to see its text before and after."));
    const name = this.#view.names[place];
    const heading = h("header", "", h("h2", "name", name), button("Its calls", () => this.#searchCalls(name)));
    fill(this.#detail, heading, ...this.#listings.map((it) => it.element));
    for (const listing of this.#listings) void listing.show(this.#view.functions[place], this.#source);
  }

  #row(place: number): HTMLElement {
    const { before, after, inputIndex, outputIndex } = this.#view.functions[place];
    const isImport = before + after === 0;
    const fate = outputIndex === null ? "gone" : inputIndex === null ? "new" : signed(after - before);
    return h(
      "div",
      "row",
      h("span", "name whole", shortName(this.#view.names[place])),
      h("small", "muted", isImport ? "imported" : `${bytes(before)} → ${bytes(after)}`),
      !isImport && h("small", after > before ? "delta grew" : "delta shrank", fate),
    );
  }
}
