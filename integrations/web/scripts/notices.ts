import { readFileSync } from "node:fs";
import { join } from "node:path";

import { ROOT } from "./bundle.ts";

/** The licences of the libraries in the viewer, as a comment for its script. */
export function notices(): string {
  const license = readFileSync(join(ROOT, "node_modules/d3-hierarchy/LICENSE"), "utf8");
  return `/* Includes d3-hierarchy.\n\n${license.trim()}\n*/\n`;
}
