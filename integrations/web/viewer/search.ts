// Finds functions and calls by what their rows show, in any letter case.

import { OUTCOMES, OUTCOME_WORDS, type View } from "./view.ts";

function wordsOf(query: string): string[] {
  return query.toLowerCase().split(/\s+/).filter(Boolean);
}

/** Which of the names hold the word. `#12` is one function, and not also `#120`. */
function matchNames({ names, labels, functions }: View, word: string): boolean[] {
  if (/^#\d+$/.test(word))
    return names.map((name, place) => name === word || `#${functions[place]?.inputIndex}` === word);
  const holds = (text: string) => text.toLowerCase().includes(word);
  return names.map((name, place) => holds(labels[place]) || holds(name) || !!functions[place]?.exports.some(holds));
}

export function findFunctions(
  view: View,
  places: number[],
  query: string,
  badgeOf: (place: number) => string,
): number[] {
  let found = places;
  for (const word of wordsOf(query)) {
    const names = matchNames(view, word);
    found = found.filter((place) => names[place] || badgeOf(place) === word);
  }
  return found;
}

export function findCalls(view: View, rows: number[], query: string): number[] {
  const { calls, accounts, reasons } = view;
  const hasReason = (row: number, isWanted: boolean[]) => {
    const first = calls.firstAccount[row];
    return accounts.reason.subarray(first, first + calls.accountCount[row]).some((reason) => isWanted[reason]);
  };

  // A sentence is found only by several of its words, or a search for a function `copy` would find most calls.
  const phrase = wordsOf(query).join(" ").replaceAll("`", "");
  const says = (sentence: string) =>
    phrase.includes(" ") && sentence.toLowerCase().replaceAll("`", "").includes(phrase);
  const [outcomes, sentences] = [OUTCOME_WORDS.map(says), reasons.map((it) => says(it.words) || says(it.verdict))];
  if (outcomes.includes(true) || sentences.includes(true)) {
    return rows.filter((row) => outcomes[calls.outcome[row]] || hasReason(row, sentences));
  }

  let found = rows;
  for (const word of wordsOf(query)) {
    const names = matchNames(view, word);
    const badges = OUTCOMES.map((it) => it.startsWith(word));
    const keys = reasons.map((it) => it.key.includes(word) || it.verdict === word);
    found = found.filter(
      (row) =>
        names[calls.caller[row]] || names[calls.callee[row]] || badges[calls.outcome[row]] || hasReason(row, keys),
    );
  }
  return found;
}
