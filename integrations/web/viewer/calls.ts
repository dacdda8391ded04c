// The searchable list of the calls that the inliner considered.

import { callDetail } from "./call-detail.ts";
import type { Steer } from "./call-rule.ts";
import { chip, fill, h, reveal, searchBox, select, setValue } from "./dom.ts";
import { amount, counted, signed } from "./format.ts";
import { Memo } from "./memo.ts";
import { type Route, type Router, choice, placeIn } from "./route.ts";
import { Rows } from "./rows.ts";
import { findCalls } from "./search.ts";
import { byLabel } from "./sorting.ts";
import { OUTCOMES, type View, accountsOf, callCount } from "./view.ts";

const KINDS = { all: "All calls", inlined: "Inlined", kept: "Not inlined", loop: "In a loop" };
const ORDERS = {
  callee: "By callee",
  caller: "By caller",
  growth: "By growth",
  frequency: "By frequency",
  benefit: "By benefit",
};
type Order = keyof typeof ORDERS;

export class Calls {
  readonly element: HTMLElement;
  readonly #search = searchBox("Search the calls", "Search by caller, callee, outcome or reason", (callSearch) =>
    this.#relist({ callSearch }),
  );
  readonly #kind = select("Calls to show", KINDS, (callKind) => this.#relist({ callKind }));
  readonly #order = select("Order of the calls", ORDERS, (callOrder) => this.#relist({ callOrder }));
  readonly #scope = h("p", "scope");
  readonly #count = h("span", { className: "muted count", role: "status" });
  readonly #detail = h("section", { className: "detail", ariaLabel: "The chosen call" });
  readonly #rows = new Rows({
    label: "Calls",
    rowHeight: 48,
    render: (at) => this.#row(this.#shown[at]),
    onSelect: (at) => this.#router.adjust({ call: idOf(this.#view, this.#shown[at]) }),
    onClick: () => reveal(this.#detail),
  });
  readonly #sorted = new Memo(sorted);
  readonly #listed = new Memo(listed);
  readonly #described = new Memo((view: View, row: number, isEmpty: boolean) => this.#describe(view, row, isEmpty));
  readonly #router: Router;
  readonly #steer?: Steer;
  #view!: View;
  #shown: number[] = [];

  constructor(router: Router, steer?: Steer) {
    [this.#router, this.#steer] = [router, steer];
    const toolbar = h("div", "toolbar", this.#search, this.#kind, this.#order, this.#count);
    this.element = h("div", "panel", toolbar, this.#scope, h("div", "split", this.#rows.element, this.#detail));
  }

  render(view: View): void {
    const { route } = this.#router;
    const [kind, order] = [choice(KINDS, route.callKind), choice(ORDERS, route.callOrder)];
    const scope = placeIn(view.functions.length, route.callsOf);
    setValue(this.#search, route.callSearch);
    [this.#kind.value, this.#order.value, this.#scope.hidden] = [kind, order, scope < 0];
    if (scope >= 0)
      fill(
        this.#scope,
        chip(`Calls to and from ${view.labels[scope]}`, () => this.#router.go({ callsOf: "" })),
      );

    const shown = this.#listed.get(view, this.#sorted.get(view, order), kind, scope, route.callSearch);
    // A call that was just forced may have left the list, and its new verdict is still wanted.
    const chosen = rowOf(view, route.call);
    const isOtherList = shown !== this.#shown;
    [this.#view, this.#shown] = [view, shown];
    if (isOtherList) this.#rows.reset(shown.length);
    this.#rows.select(shown.indexOf(chosen));
    const all = `${counted(callCount(view), "call")} considered`;
    fill(this.#count, shown.length === callCount(view) ? all : `${amount(shown.length)} of ${all}`);
    this.#described.get(view, chosen, shown.length === 0);
  }

  /** A new list starts at its top. The chosen call stays chosen only if it is in that list. */
  #relist(change: Partial<Route>): void {
    this.#router.adjust(change);
    if (!this.#shown.includes(rowOf(this.#view, this.#router.route.call))) this.#router.adjust({ call: "" });
    this.#rows.scrollTo(0);
  }

  #describe(view: View, row: number, isEmpty: boolean): void {
    const focused = this.#detail.querySelector<HTMLButtonElement>("[name]:focus")?.name;
    const hint = isEmpty
      ? "No call matches. Calls to imports, and those that stay indirect, are not listed."
      : "Choose a call to see why it was inlined or not, and the rule that changes that.";
    fill(this.#detail, ...(row < 0 ? [h("p", "empty", hint)] : callDetail(view, row, this.#router, this.#steer)));
    this.#detail.scrollTop = 0;
    if (focused) this.#detail.querySelector<HTMLElement>(`[name=${focused}]`)?.focus();
  }

  #row(row: number): HTMLElement {
    const { calls, accounts, labels, reasons } = this.#view;
    const outcome = OUTCOMES[calls.outcome[row]];
    const keys = accountsOf(this.#view, row).map((it) => reasons[accounts.reason[it]].key);
    const order = this.#order.value as Order;
    const column = order === "frequency" || order === "benefit" ? order : "growth";
    const value = figureOf(this.#view, row, column);
    const figure =
      value === undefined
        ? []
        : [column === "growth" ? `${signed(Math.round(value) || 0)} B` : `${column} ${amount(value)}`];
    return h(
      "div",
      "row",
      h("span", { className: "name", title: labels[calls.callee[row]] }, labels[calls.callee[row]]),
      h("span", `badge ${outcome}`, outcome),
      h(
        "span",
        { className: "name muted", title: labels[calls.caller[row]] },
        `in ${labels[calls.caller[row]]}`,
        calls.site[row] > 0 && `, site ${calls.site[row]}`,
      ),
      h("small", "muted", [...keys, ...figure].join(", ")),
    );
  }
}

/** Without a finished trial, only the frequency is known. */
function figureOf(
  { calls, accounts }: View,
  row: number,
  column: "growth" | "frequency" | "benefit",
): number | undefined {
  const deciding = calls.firstAccount[row];
  return column === "frequency" || accounts.tried[deciding] ? accounts[column][deciding] : undefined;
}

function sorted(view: View, order: Order): number[] {
  const { caller, callee } = view.calls;
  const rows = Array.from({ length: callCount(view) }, (_, row) => row);
  if (order === "callee" || order === "caller") {
    const [first, second] = order === "callee" ? [callee, caller] : [caller, callee];
    const compare = byLabel(view);
    return rows.toSorted((a, b) => compare(first[a], first[b]) || compare(second[a], second[b]));
  }
  const figures = rows.map((row) => figureOf(view, row, order) ?? -Infinity);
  return rows.toSorted((a, b) => figures[b] - figures[a] || 0);
}

function listed(view: View, rows: number[], kind: keyof typeof KINDS, scope: number, query: string): number[] {
  const { calls, accounts } = view;
  const isOfKind = {
    all: () => true,
    inlined: (row: number) => OUTCOMES[calls.outcome[row]] !== "kept",
    kept: (row: number) => OUTCOMES[calls.outcome[row]] !== "inlined",
    loop: (row: number) => accounts.inLoop[calls.firstAccount[row]] === 1,
  }[kind];
  const isInScope = (row: number) => scope < 0 || calls.caller[row] === scope || calls.callee[row] === scope;
  return findCalls(
    view,
    rows.filter((row) => isOfKind(row) && isInScope(row)),
    query,
  );
}

/** The same in every run on one module, unlike a row's number. */
const ID_COLUMNS = ["caller", "callee", "site", "isDirect"] as const;

function idOf({ calls }: View, row: number): string {
  return ID_COLUMNS.map((column) => calls[column][row]).join(".");
}

function rowOf(view: View, id: string): number {
  if (!id || callCount(view) === 0) return -1;
  const values = id.split(".").map(Number);
  return view.calls.caller.findIndex((_, row) =>
    ID_COLUMNS.every((column, at) => view.calls[column][row] === values[at]),
  );
}
