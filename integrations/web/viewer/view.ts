// The data of one run, as `crates/report/src/view.rs` writes it.

import type { HintConflict } from "../package/types.ts";

export interface View {
  input: string;
  optimizer: string;
  sizeBefore: number;
  sizeAfter: number;
  codeBefore: number;
  codeAfter: number;
  nameBytes: number;
  callsInlined: number;
  warnings: string[];
  hintConflicts: HintConflict[];
  functions: Sizes[];
  /** Each function's name at its place in `functions`, then the others that the tables need. */
  names: string[];
  reasons: { key: string; verdict: string; words: string }[];
  passes: string[];
  calls: Table<CallColumn>;
  verdicts: Table<"within" | "round" | "pass" | "reason">;
  /** Before and after. Only the playground measures it. */
  gzipped?: [number, number];
}

export interface Sizes {
  uniqueName: string;
  inputIndex: number | null;
  outputIndex: number | null;
  before: number;
  after: number;
}

/** A table with no rows has no columns. */
type Table<Column extends string> = Record<Column, Float64Array>;

type CallColumn =
  | ("caller" | "callee" | "site" | "isDirect" | "outcome" | "firstVerdict" | "verdictCount")
  // Of the verdict that accounts for the outcome.
  | ("reason" | "round" | "inLoop" | "tried" | "toplevel")
  | ("growth" | "freed" | "penalty" | "benefit" | "frequency" | "threshold")
  | `removed${"Calls" | "Allocs" | "Prims" | "Branches" | "Indirect"}`;

export const OUTCOMES = ["inlined", "partly", "kept"] as const;

export type Side = "before" | "after";

/** Gives the text of the function with this index in the input or the output. */
export type TextSource = (side: Side, index: number) => Promise<string>;

/** The columns become typed arrays, which a worker can hand over without a copy. */
export function parseView(json: string): View {
  const view = JSON.parse(json) as View;
  for (const table of [view.calls, view.verdicts] as Table<string>[]) {
    for (const column of Object.keys(table)) table[column] = new Float64Array(table[column]);
  }
  return view;
}

export function callCount(view: View): number {
  return view.calls.caller?.length ?? 0;
}

export function indexOn(side: Side, sizes: Sizes): number | null {
  return side === "before" ? sizes.inputIndex : sizes.outputIndex;
}

/** Which of the names hold the word, in any case. */
export function matchNames(view: View, word: string): boolean[] {
  const lower = word.toLowerCase();
  return view.names.map((name) => name.toLowerCase().includes(lower));
}
