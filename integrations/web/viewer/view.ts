// The data of one run, as `crates/report/src/view.rs` writes it.

import { printable } from "../package/printable.ts";
import type { HintConflict } from "../package/types.ts";
import type { Download } from "./download.ts";
import { labelsOf } from "./names.ts";

export interface View {
  input: string;
  optimizer: string;
  sizeBefore: number;
  sizeAfter: number;
  codeBefore: number;
  codeAfter: number;
  nameBytes: number;
  callsInlined: number;
  /** Whether the assumptions about the stack in linear memory were used, and why. */
  shadowStack: string;
  /** What `panics = "trap"` did, or else about how many bytes of code it would save. */
  panics: { trap: boolean; entries: number; saving: number };
  exportsRemoved: number;
  /** The host that the output was made to fit. */
  host: string | null;
  warnings: string[];
  hintConflicts: HintConflict[];
  /** They add up to the file. */
  parts: ({ kind: PartKind } & Record<Side, number>)[];
  download?: Download;
  functions: Sizes[];
  /** Each function's name at its place in `functions`, then the others that the tables need. */
  names: string[];
  /** For each of `names`, the short form that every list, tile and link shows. No two are alike. */
  labels: string[];
  /** For each of `functions`. */
  crates: string[];
  /** The globs and assignments that the tables need. The first is empty. */
  texts: string[];
  reasons: { key: string; inlines: boolean; verdict: string; words: string }[];
  passes: string[];
  calls: Table<CallColumn>;
  /** The verdicts that account for the calls' outcomes. A call's first one decided it. */
  accounts: Table<VerdictColumn | AccountColumn>;
  verdicts: Table<VerdictColumn>;
}

export type PartKind = "bodies" | "data" | "names" | "debug" | "custom" | "structure";

export interface Sizes {
  exports: string[];
  inputIndex: number | null;
  outputIndex: number | null;
  before: number;
  after: number;
  /** With a profile, its share of the run's time in the output, from 0 to 1. */
  heat?: number;
}

/** A table with no rows has no columns. */
type Table<Column extends string> = Record<Column, Float64Array>;

type CallColumn =
  | ("caller" | "callee" | "site" | "isDirect" | "outcome" | "callerGlob" | "calleeGlob" | "isLasting")
  | ("firstAccount" | "accountCount" | "firstVerdict" | "verdictCount");
type VerdictColumn = "within" | "round" | "pass" | "reason";
type AccountColumn =
  | ("inLoop" | "tried" | "toplevel" | "limit")
  | ("growth" | "freed" | "penalty" | "benefit" | "frequency" | "threshold")
  | `removed${"Calls" | "Allocs" | "Prims" | "Branches" | "Indirect"}`;

export const OUTCOMES = ["inlined", "partly", "kept"] as const;
export const OUTCOME_WORDS = ["Inlined", "Inlined in some copies", "Not inlined"];

export type Side = "before" | "after";

/** Gives the text of the function with this index in the input or the output. */
export type TextSource = (side: Side, index: number) => Promise<string>;

/** The columns become typed arrays, which a worker can hand over without a copy. */
export function parseView(json: string): View {
  const view = JSON.parse(json) as View;
  for (const table of [view.calls, view.accounts, view.verdicts] as Table<string>[]) {
    for (const column of Object.keys(table)) table[column] = new Float64Array(table[column]);
  }
  // The input's functions stand at their indices, so `#INDEX` means here what it means in a rule.
  const tagOf = (place: number) => (view.functions[place]?.inputIndex === place ? `#${place}` : `(new ${place})`);
  const inputs = view.functions.filter((it) => it.inputIndex !== null).length;
  const shown = (name: string) =>
    inputs > 0 && Number(/^#(\d+)$/.exec(name)?.[1]) >= inputs ? `new ${name}` : printable(name);
  view.labels = labelsOf(view.names.map(shown), inputs > 0 ? tagOf : (place) => `(${place})`);
  return view;
}

export function callCount(view: View): number {
  return view.calls.caller?.length ?? 0;
}

export function accountsOf({ calls }: View, row: number): number[] {
  return Array.from({ length: calls.accountCount[row] }, (_, offset) => calls.firstAccount[row] + offset);
}

export function indexOn(side: Side, sizes: Sizes): number | null {
  return side === "before" ? sizes.inputIndex : sizes.outputIndex;
}
