// The searchable list of functions, beside the chosen one's text.

import { chip, fill, h, reveal, searchBox, select, setValue } from "./dom.ts";
import { amount, bytes, counted, signed } from "./format.ts";
import { decodeGroup, describeGroup, membersOf } from "./groups.ts";
import { Listing } from "./listing.ts";
import { Memo } from "./memo.ts";
import { type Route, type Router, choice, placeIn } from "./route.ts";
import { Rows } from "./rows.ts";
import { findFunctions } from "./search.ts";
import { byLabel } from "./sorting.ts";
import type { Sizes, TextSource, View } from "./view.ts";

/** A function with less than this share of the time is cold. */
const COLD_BELOW = 0.001;

const ORDERS = {
  after: "Largest after",
  before: "Largest before",
  grown: "Grown most",
  shrunk: "Shrunk most",
  hot: "Hottest",
  cold: "Largest cold",
  name: "By name",
};
const WEIGHTS = {
  after: (it: Sizes) => it.after,
  before: (it: Sizes) => it.before,
  grown: (it: Sizes) => it.after - it.before,
  shrunk: (it: Sizes) => it.before - it.after,
  hot: (it: Sizes) => it.heat ?? -1,
  cold: (it: Sizes) => ((it.heat ?? 0) < COLD_BELOW ? it.after : -1),
};

export class Functions {
  readonly element: HTMLElement;
  readonly #search = searchBox(
    "Search the functions",
    "Search by name or #index, or for gone, new or imported",
    (functionSearch) => this.#relist({ functionSearch }),
  );
  readonly #order = select("Order of the functions", ORDERS, (functionOrder) => this.#relist({ functionOrder }));
  readonly #scope = h("p", "scope");
  readonly #count = h("span", { className: "muted count", role: "status" });
  readonly #detail = h("section", { className: "detail texts", ariaLabel: "The chosen function" });
  readonly #rows = new Rows({
    label: "Functions",
    rowHeight: 48,
    render: (at) => this.#row(this.#shown[at]),
    onSelect: (at) => this.#router.adjust({ function: String(this.#shown[at]) }),
    onClick: () => reveal(this.#detail),
  });
  readonly #listed = new Memo(listed);
  readonly #described = new Memo((source: TextSource, place: number, isEmpty: boolean) =>
    this.#describe(source, place, isEmpty),
  );
  readonly #router: Router;
  readonly #listings: Listing[];
  #view!: View;
  #shown: number[] = [];

  constructor(router: Router) {
    this.#router = router;
    this.#listings = [new Listing("before", router), new Listing("after", router)];
    const toolbar = h("div", "toolbar", this.#search, this.#order, this.#count);
    this.element = h(
      "div",
      "panel",
      toolbar,
      this.#scope,
      h("div", "split wide-detail", this.#rows.element, this.#detail),
    );
  }

  render(view: View, source: TextSource): void {
    const { route } = this.#router;
    const [order, group] = [choice(ORDERS, route.functionOrder), decodeGroup(route.tile)];
    setValue(this.#search, route.functionSearch);
    [this.#order.value, this.#scope.hidden] = [order, !group];
    const hasHeat = view.functions.some((it) => it.heat !== undefined);
    for (const option of this.#order.options) option.hidden = !hasHeat && ["hot", "cold"].includes(option.value);
    if (group)
      fill(
        this.#scope,
        chip(describeGroup(group), () => this.#router.go({ tile: "" })),
      );

    const shown = this.#listed.get(view, order, route.tile, route.functionSearch);
    const at = shown.indexOf(placeIn(view.functions.length, route.function));
    const isOtherList = shown !== this.#shown;
    [this.#view, this.#shown] = [view, shown];
    if (isOtherList) this.#rows.reset(shown.length);
    this.#rows.select(at);
    fill(
      this.#count,
      shown.length === view.functions.length
        ? census(view)
        : `${amount(shown.length)} of ${counted(view.functions.length, "function")}`,
    );
    this.#described.get(source, shown[at] ?? -1, shown.length === 0);
  }

  /** A new list starts at its top, wherever the chosen function has gone. */
  #relist(change: Partial<Route>): void {
    this.#router.adjust(change);
    this.#rows.scrollTo(0);
  }

  #describe(source: TextSource, place: number, isEmpty: boolean): void {
    const view = this.#view;
    if (place < 0) {
      return fill(
        this.#detail,
        h("p", "empty", isEmpty ? "No function matches." : "Choose a function to see its text before and after."),
      );
    }
    const [label, name] = [view.labels[place], view.names[place]];
    const title = h(
      "div",
      "title",
      h("h2", "name", label),
      name.includes("::") && name !== label && h("p", "name muted", name),
    );
    const calls = this.#router.link(
      "Its calls",
      { tab: "calls", callsOf: String(place), callSearch: "", callKind: "all", call: "" },
      "button",
    );
    fill(this.#detail, h("header", "", title, calls), ...this.#listings.map((it) => it.element));
    for (const listing of this.#listings) void listing.show(view, place, source);
  }

  #row(place: number): HTMLElement {
    const sizes = this.#view.functions[place];
    const { before, after } = sizes;
    const badge = badgeOf(sizes);
    const label = this.#view.labels[place];
    return h(
      "div",
      "row",
      h("span", { className: "name whole", title: label }, label),
      h("small", "muted", badge === "imported" ? badge : `${bytes(before)} → ${bytes(after)}${heatOf(sizes)}`),
      badge !== "imported" &&
        h("small", after > before ? "delta grew" : "delta shrank", badge || signed(after - before)),
    );
  }
}

function heatOf({ heat }: Sizes): string {
  if (heat === undefined) return "";
  return heat < COLD_BELOW ? " · cold" : ` · ${(100 * heat).toFixed(1)}% of the time`;
}

function badgeOf({ before, after, inputIndex, outputIndex }: Sizes): string {
  if (before + after === 0) return "imported";
  return outputIndex === null ? "gone" : inputIndex === null ? "new" : "";
}

/** Says why the list is longer than either count in the summary. */
function census({ functions }: View): string {
  const count = (badge: string) => functions.filter((it) => badgeOf(it) === badge).length;
  const kinds = Object.entries({
    kept: count(""),
    gone: count("gone"),
    new: count("new"),
    imported: count("imported"),
  });
  const parts = kinds.filter(([, number]) => number > 0).map(([kind, number]) => `${amount(number)} ${kind}`);
  return [counted(functions.length, "function"), parts.join(", ")].filter(Boolean).join(": ");
}

function listed(view: View, order: keyof typeof ORDERS, tile: string, query: string): number[] {
  const { functions } = view;
  const group = decodeGroup(tile);
  const found = findFunctions(view, group ? membersOf(view, group) : [...functions.keys()], query, (place) =>
    badgeOf(functions[place]),
  );
  if (order === "name") return found.toSorted(byLabel(view));
  return found.toSorted((a, b) => WEIGHTS[order](functions[b]) - WEIGHTS[order](functions[a]));
}
