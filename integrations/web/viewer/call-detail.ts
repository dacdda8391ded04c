// Why one call was inlined or not.

import { button, h } from "./dom.ts";
import { amount } from "./format.ts";
import { OUTCOMES, type View } from "./view.ts";

const OUTCOME_WORDS = ["Inlined", "Inlined in some copies", "Not inlined"];
const MAX_VERDICTS = 30;

/** A call of the input, by names that no other function has. */
export interface CallRule {
  caller: string;
  callee: string;
  site: number;
  force: boolean;
}

export interface CallActions {
  openFunction: (place: number) => void;
  /** Only the playground can run again. */
  steer?: (rule: CallRule) => void;
}

export function callDetail(view: View, row: number, actions: CallActions): (HTMLElement | false)[] {
  const { calls } = view;
  const link = (place: number) =>
    place < view.functions.length
      ? button(view.names[place], () => actions.openFunction(place), "link name")
      : h("span", "name", view.names[place]);
  const { words } = view.reasons[calls.reason[row]];
  const outcome = calls.outcome[row];
  const place = `site ${calls.site[row]}${calls.inLoop[row] ? ", in a loop" : ""}`;
  const codeOrText = (part: string, index: number) => (index % 2 ? h("code", "", part) : part);
  return [
    h("p", "call", link(calls.caller[row]), h("span", "muted", ` calls (${place})`), h("br", ""), link(calls.callee[row])),
    h("p", "", h("strong", OUTCOMES[outcome], OUTCOME_WORDS[outcome]), ": ", ...words.split("`").map(codeOrText), "."),
    !!actions.steer && steering(view, row, actions.steer),
    calls.tried[row] === 1 && reckoning(view, row),
    history(view, row),
  ];
}

function steering({ calls, functions }: View, row: number, steer: (rule: CallRule) => void): HTMLElement {
  if (!calls.isDirect[row]) {
    return h("p", "muted", "This call was indirect in the input, so no rule matches it. Put its callee in always or never.");
  }
  const [caller, callee] = [calls.caller[row], calls.callee[row]].map((place) => functions[place].uniqueName);
  const action = (label: string, force: boolean) =>
    Object.assign(button(label, () => steer({ caller, callee, site: calls.site[row], force })), { name: label });
  return h("p", "actions", action("Force", true), action("Forbid", false), h("span", "muted", "writes a rule into the settings"));
}

function reckoning({ calls }: View, row: number): HTMLElement {
  const removed = (["Calls", "Allocs", "Prims", "Branches", "Indirect"] as const)
    .filter((kind) => calls[`removed${kind}`][row] > 0)
    .map((kind) => `${kind.toLowerCase()} ${calls[`removed${kind}`][row]}`);
  const [growth, penalty, benefit] = [calls.growth[row], calls.penalty[row], calls.benefit[row]];
  const line = (label: string, value: number, note = "") =>
    h("tr", "", h("th", { scope: "row" }, label), h("td", "number", amount(value)), h("td", "muted", note));
  return h(
    "table",
    "reckoning",
    h("caption", "", `In round ${calls.round[row]}`),
    line("growth", growth, calls.freed[row] > 0 ? `after freeing ${amount(calls.freed[row])}` : ""),
    line("+ penalties", penalty),
    line("− benefit", benefit, `at frequency ${amount(calls.frequency[row])}; removed: ${removed.join(", ") || "nothing"}`),
    line("= net cost", growth + penalty - benefit),
    line(calls.toplevel[row] ? "toplevel-threshold" : "threshold", calls.threshold[row]),
  );
}

function history(view: View, row: number): HTMLElement {
  const { calls, verdicts } = view;
  const count = calls.verdictCount[row];
  const items = Array.from({ length: Math.min(count, MAX_VERDICTS) }, (_, offset) => {
    const at = calls.firstVerdict[row] + offset;
    const { verdict, key } = view.reasons[verdicts.reason[at]];
    const within = view.names[verdicts.within[at]];
    const copy = within !== view.names[calls.caller[row]] && h("span", "muted", `, in ${within}`);
    return h("li", "", `Round ${verdicts.round[at]} (${view.passes[verdicts.pass[at]]}): ${verdict} (${key})`, copy);
  });
  const rest = count > MAX_VERDICTS && h("li", "muted", `and ${amount(count - MAX_VERDICTS)} more`);
  return h("ul", { className: "history", ariaLabel: "Verdicts" }, ...items, rest);
}
