// What the output and its parts take when compressed. Only the HTML report has these figures.

import { amount } from "./format.ts";

interface Sizes {
  size: number;
  gzip: number;
  brotli: number;
}

/** As `inline-opt size --json` prints it, without the functions. */
export interface Download extends Sizes {
  parts: (Sizes & { name: string })[];
  crates: (Sizes & { name: string })[];
}

/** Words to follow the size of a crate, a part or, without a label, the file. Empty if it was not measured. */
export function compressedWords(download: Download | undefined, label: string, bytes: number): string {
  if (!download) return "";
  // The sizes must agree too, since the table counts the smallest crates as one.
  const rows = label ? [...download.crates, ...download.parts].filter((it) => it.name === label) : [download];
  const row = rows.find((it) => it.size === bytes);
  return row ? `, ${amount(row.gzip)} with gzip, ${amount(row.brotli)} with brotli` : "";
}
