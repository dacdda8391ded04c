// Reads the counts out of an instrumented module.

const LENGTH_WORD = 1;

/** The profile's words in decimal, or null if the module is not instrumented. */
export function profileOf(exports: Record<string, any>): string[] | null {
  const word = exports["__inline_opt_profile"];
  if (!word) return null;
  return Array.from({ length: Number(word(LENGTH_WORD)) }, (_, index) => String(word(index)));
}
