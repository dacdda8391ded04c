// Why one call was inlined or not, and how to change that.

import { type Steer, ruleSection } from "./call-rule.ts";
import { h, prose } from "./dom.ts";
import { amount } from "./format.ts";
import { functionLink } from "./links.ts";
import type { Router } from "./route.ts";
import { OUTCOMES, OUTCOME_WORDS, type View, accountsOf } from "./view.ts";

/** In a longer history, the copies of each line are folded away. */
const MAX_UNFOLDED = 100;

type Link = (place: number) => HTMLElement;

export function callDetail(view: View, row: number, router: Router, steer?: Steer): HTMLElement[] {
  const { calls, accounts, reasons } = view;
  const link: Link = (place) => functionLink(view, router, place);
  const own = accountsOf(view, row);
  const outcome = calls.outcome[row];
  const isPartly = OUTCOMES[outcome] === "partly";
  const verdict = (at: number) => {
    const { inlines, words } = reasons[accounts.reason[at]];
    const where = isPartly && h("span", "", " in ", link(accounts.within[at]));
    return h(
      "p",
      "verdict",
      h("strong", inlines ? "inlined" : "kept", inlines ? "Inlined" : "Not inlined"),
      where,
      ": ",
      ...prose(words),
      ".",
    );
  };
  const place = `site ${calls.site[row]}${accounts.inLoop[own[0]] ? ", in a loop" : ""}`;
  return [
    h(
      "p",
      "call",
      link(calls.caller[row]),
      h("span", "muted", ` calls (${place})`),
      h("br", ""),
      link(calls.callee[row]),
    ),
    ...(isPartly
      ? [h("p", "", h("strong", "partly", `${OUTCOME_WORDS[outcome]}.`), " Each copy of a call has its own verdict.")]
      : []),
    ...own.map(verdict),
    ruleSection(view, row, steer),
    ...own.filter((at) => accounts.tried[at]).map((at) => reckoning(view, at)),
    history(view, row, link),
  ];
}

function reckoning({ accounts, reasons }: View, at: number): HTMLElement {
  const removed = (["Calls", "Allocs", "Prims", "Branches", "Indirect"] as const)
    .filter((kind) => accounts[`removed${kind}`][at] > 0)
    .map((kind) => `${kind.toLowerCase()} ${accounts[`removed${kind}`][at]}`);
  const [growth, penalty, benefit] = [accounts.growth[at], accounts.penalty[at], accounts.benefit[at]];
  const line = (label: string, value: number, note = "") =>
    h("tr", "", h("th", { scope: "row" }, label), h("td", "number", amount(value)), h("td", "muted", note));
  return h(
    "table",
    "reckoning",
    h("caption", "", `In round ${accounts.round[at]} (${reasons[accounts.reason[at]].key})`),
    line("growth", growth, accounts.freed[at] > 0 ? `after freeing ${amount(accounts.freed[at])}` : ""),
    line("+ penalties", penalty),
    line(
      "− benefit",
      benefit,
      `at frequency ${amount(accounts.frequency[at])}; removed: ${removed.join(", ") || "nothing"}`,
    ),
    line("= net cost", growth + penalty - benefit),
    line(accounts.toplevel[at] ? "toplevel-threshold" : "threshold", accounts.threshold[at]),
  );
}

/** One line for each reason in each round, with the copies that share it. */
function history({ calls, verdicts, reasons, passes }: View, row: number, link: Link): HTMLElement {
  const all = Array.from({ length: calls.verdictCount[row] }, (_, offset) => calls.firstVerdict[row] + offset);
  const lines = [...Map.groupBy(all, (at) => `${verdicts.round[at]} ${verdicts.reason[at]}`).values()].map((alike) => {
    const [first] = alike;
    const { verdict, key } = reasons[verdicts.reason[first]];
    const text = `Round ${verdicts.round[first]} (${passes[verdicts.pass[first]]}): ${verdict} (${key})`;
    if (alike.length === 1) {
      return h(
        "li",
        "",
        text,
        verdicts.within[first] !== calls.caller[row] && h("span", "", ", in ", link(verdicts.within[first])),
      );
    }
    const [copies, summary] = [h("ul", ""), h("summary", "", `${text}, in ${amount(alike.length)} copies`)];
    const unfold = () => {
      if (!copies.firstChild) for (const at of alike) copies.append(h("li", "", link(verdicts.within[at])));
    };
    const open = all.length <= MAX_UNFOLDED;
    if (open) unfold();
    return h("li", "", h("details", { open, ontoggle: unfold }, summary, copies));
  });
  return h("ul", { className: "history", ariaLabel: "Verdicts" }, ...lines);
}
