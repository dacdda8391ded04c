// The alphabetical order of functions.

import { Memo } from "./memo.ts";
import type { View } from "./view.ts";

const COLLATOR = new Intl.Collator("en", { numeric: true });

// Collating is slow, and calls far outnumber functions.
const ranks = new Memo(({ labels }: View) => {
  const byPlace = new Uint32Array(labels.length);
  const order = [...labels.keys()].toSorted((a, b) => COLLATOR.compare(labels[a], labels[b]));
  for (const [rank, place] of order.entries()) byPlace[place] = rank;
  return byPlace;
});

/** Compares two places in the view's names. */
export function byLabel(view: View): (a: number, b: number) => number {
  const byPlace = ranks.get(view);
  return (a, b) => byPlace[a] - byPlace[b];
}
