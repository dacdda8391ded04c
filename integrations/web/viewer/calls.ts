// The searchable list of the input's calls.

import { type CallActions, callDetail } from "./call-detail.ts";
import { fill, h, searchBox, select } from "./dom.ts";
import { amount, counted, signed } from "./format.ts";
import { shortName } from "./names.ts";
import { Rows } from "./rows.ts";
import { OUTCOMES, type View, callCount, matchNames } from "./view.ts";

const FILTERS = { all: "All calls", inlined: "Inlined", kept: "Not inlined", loop: "In a loop" };
const ORDERS = { name: "By name", growth: "By growth", frequency: "By frequency", benefit: "By benefit" };

export class Calls {
  readonly element: HTMLElement;
  readonly #search = searchBox("Search the calls", "Search by caller, callee or reason", () => this.#filter());
  readonly #kind = select("Calls to show", FILTERS, () => this.#filter());
  readonly #order = select("Order of the calls", ORDERS, () => this.#sort());
  readonly #count = h("span", { className: "muted count", role: "status" });
  readonly #detail = h("section", { className: "detail", ariaLabel: "The chosen call" });
  readonly #rows = new Rows({
    label: "Calls",
    rowHeight: 48,
    render: (row) => this.#row(this.#shown[row]),
    onSelect: (row) => this.#choose(this.#shown[row]),
  });
  readonly #actions: CallActions;
  #view!: View;
  #sorted = new Uint32Array();
  #shown = new Uint32Array();
  #chosen = -1;

  constructor(actions: CallActions) {
    this.#actions = actions;
    const toolbar = h("div", "toolbar", this.#search, this.#kind, this.#order, this.#count);
    this.element = h("div", "panel", toolbar, h("div", "split", this.#rows.element, this.#detail));
  }

  /** After another run on the same module, the same call stays chosen. */
  show(view: View, isSameModule: boolean): void {
    const chosen = isSameModule && this.#chosen >= 0 ? counterpart(this.#view, this.#chosen, view) : -1;
    if (!isSameModule) this.#search.value = "";
    this.#view = view;
    const focused = this.#detail.querySelector<HTMLButtonElement>("[name]:focus")?.name;
    this.#choose(chosen);
    if (focused) this.#detail.querySelector<HTMLElement>(`[name=${focused}]`)?.focus();
    this.#sort();
  }

  search(text: string): void {
    [this.#search.value, this.#kind.value] = [text, "all"];
    this.#filter();
    this.#search.focus();
  }

  #sort(): void {
    const order = this.#order.value as keyof typeof ORDERS;
    this.#sorted = new Uint32Array(callCount(this.#view)).map((_, row) => row);
    if (order !== "name") {
      const column = this.#view.calls[order];
      this.#sorted.sort((a, b) => column[b] - column[a] || a - b);
    }
    this.#filter();
  }

  #filter(): void {
    const { calls, reasons } = this.#view;
    const isOfKind = {
      all: () => true,
      inlined: (row: number) => OUTCOMES[calls.outcome[row]] !== "kept",
      kept: (row: number) => OUTCOMES[calls.outcome[row]] !== "inlined",
      loop: (row: number) => calls.inLoop[row] === 1,
    }[this.#kind.value as keyof typeof FILTERS];
    let shown = this.#sorted.filter(isOfKind);
    for (const word of this.#search.value.split(/\s+/).filter(Boolean)) {
      const [names, keys] = [matchNames(this.#view, word), reasons.map((it) => it.key.includes(word))];
      shown = shown.filter((row) => names[calls.caller[row]] || names[calls.callee[row]] || keys[calls.reason[row]]);
    }
    this.#shown = shown;
    const all = counted(this.#sorted.length, "call");
    fill(this.#count, shown.length === this.#sorted.length ? all : `${amount(shown.length)} of ${all}`);
    this.#rows.reset(shown.length, shown.indexOf(this.#chosen));
  }

  #choose(row: number): void {
    this.#chosen = row;
    if (row < 0) fill(this.#detail, h("p", "empty", "Choose a call to see why it was inlined or not."));
    else fill(this.#detail, ...callDetail(this.#view, row, this.#actions));
  }

  #row(row: number): HTMLElement {
    const { calls, names, reasons } = this.#view;
    const outcome = OUTCOMES[calls.outcome[row]];
    const growth = calls.tried[row] ? `, ${signed(Math.round(calls.growth[row]) || 0)} B` : "";
    return h(
      "div",
      "row",
      h("span", "name", shortName(names[calls.callee[row]])),
      h("span", `badge ${outcome}`, outcome),
      h("span", "name muted", `in ${shortName(names[calls.caller[row]])}`),
      h("small", "muted", reasons[calls.reason[row]].key + growth),
    );
  }
}

function counterpart(old: View, row: number, view: View): number {
  const { caller, callee, site, isDirect } = view.calls;
  const isSame = (place: number, oldPlace: number) =>
    old.calls.isDirect[row] ? place === oldPlace : view.names[place] === old.names[oldPlace];
  const matches = (_: number, it: number) =>
    site[it] === old.calls.site[row] &&
    isDirect[it] === old.calls.isDirect[row] &&
    isSame(caller[it], old.calls.caller[row]) &&
    isSame(callee[it], old.calls.callee[row]);
  return callCount(view) === 0 ? -1 : caller.findIndex(matches);
}
