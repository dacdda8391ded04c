// Runs a module until it traps, and prints the source position of each of its frames.

import { readFileSync } from "node:fs";
import { SourceMap } from "node:module";
import { pathToFileURL } from "node:url";

const path = process.argv[2];
const module = new WebAssembly.Module(readFileSync(path));
const [section] = WebAssembly.Module.customSections(module, "sourceMappingURL");
// The first byte is the length.
const url = new URL(new TextDecoder().decode(section.slice(1)), pathToFileURL(path));
const map = new SourceMap(JSON.parse(readFileSync(url, "utf8")));

try {
  (new WebAssembly.Instance(module).exports.run as (divisor: number) => number)(0);
} catch (error) {
  for (const [, offset] of String((error as Error).stack).matchAll(/wasm-function\[\d+\]:(0x\w+)/g)) {
    const entry = map.findEntry(0, Number(offset));
    if ("originalSource" in entry) {
      console.log(`${entry.originalSource}:${entry.originalLine + 1}:${entry.originalColumn + 1}`);
    }
  }
}
