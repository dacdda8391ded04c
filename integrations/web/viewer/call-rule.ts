// The settings that force or forbid one call, ready to copy.

import { button, copy, h, prose } from "./dom.ts";
import { OUTCOMES, type View, accountsOf } from "./view.ts";

export type Inline = "always" | "never";

/** `caller` and `callee` are globs. A call that was indirect in the input has no `caller`. */
export interface CallRule {
  caller?: string;
  callee: string;
  site: number;
  /** Without it, the call has no rule. */
  inline?: Inline;
}

/** Only the playground can run again. */
export type Steer = (rule: CallRule) => void;

const TABLE = "package.metadata.inline";

export function ruleSection(view: View, row: number, steer?: Steer): HTMLElement {
  const { calls, texts } = view;
  const note = (text: string) => h("p", "note", ...prose(text));
  const rule = {
    caller: texts[calls.callerGlob[row]] || undefined,
    callee: texts[calls.calleeGlob[row]],
    site: calls.site[row],
  };
  if (!rule.callee) return note("The optimizer made this callee, so no setting can name it.");

  const outcome = OUTCOMES[calls.outcome[row]];
  const accounts = accountsOf(view, row);
  const limits = accounts.map((it) => texts[view.accounts.limit[it]]).filter(Boolean);
  const isCycle = (it: number) =>
    view.reasons[view.accounts.reason[it]].key === "recursive" && !view.accounts.limit[it];
  const isForbidden = accounts.some((it) => view.reasons[view.accounts.reason[it]].key === "forbidden");
  const action = (name: string, inline: Inline) =>
    Object.assign(
      button(name, () => steer?.({ ...rule, inline })),
      { name },
    );
  return h(
    "div",
    "rules",
    !!steer &&
      h(
        "p",
        "actions",
        action("Force", "always"),
        action("Forbid", "never"),
        h("span", "muted", "writes the rule and optimizes"),
      ),
    accounts.some(isCycle) && note("No setting inlines a call that closes a cycle of several functions."),
    outcome !== "inlined" && !accounts.every(isCycle) && snippet("To inline it", toml(rule, "always", limits)),
    limits.length > 0 && note(`A rule does not lift a limit, so this also needs \`${limits.join("` and `")}\`.`),
    (limits.length > 0 || !rule.caller) &&
      note(`If your file has \`[${TABLE}]\` already, add the key below that header.`),
    isForbidden &&
      note(
        rule.caller
          ? "Put it after the rule that forbids the call: the last one wins."
          : "Also take the callee out of `never`, which wins.",
      ),
    outcome !== "kept" && snippet("To keep the call", toml(rule, "never", [])),
    !rule.caller &&
      note(
        "This call was indirect in the input, and no rule matches such a call. The setting moves every call to this callee.",
      ),
    !calls.isLasting[row] && note("No plain name picks out this call. A hash or an index holds for this build only."),
  );
}

/** A JSON string is a TOML one too. */
function toml({ caller, callee, site }: CallRule, inline: Inline, limits: string[]): string[] {
  if (!caller) return [`[${TABLE}]`, ...limits, `${inline} = [${JSON.stringify(callee)}]`];
  const keys = Object.entries({ caller, callee, site, inline }).map(
    ([key, value]) => `${key} = ${JSON.stringify(value)}`,
  );
  return [...(limits.length > 0 ? [`[${TABLE}]`, ...limits, ""] : []), `[[${TABLE}.rule]]`, ...keys];
}

function snippet(purpose: string, lines: string[]): HTMLElement {
  // Not through `h`, which would escape the line breaks. A glob holds only printable characters.
  const text = Object.assign(h("pre", ""), { textContent: `${lines.join("\n")}\n` });
  const copier = button(
    "Copy",
    () => void copy(copier, text.textContent, () => getSelection()?.selectAllChildren(text)),
    "link",
  );
  copier.ariaLive = "polite";
  return h(
    "figure",
    "snippet",
    h("figcaption", "", h("span", "", h("strong", "", purpose), ", in Cargo.toml"), copier),
    text,
  );
}
