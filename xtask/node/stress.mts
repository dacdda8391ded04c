// Calls each export of a module from xtask/src/stress, and prints a digest of all that it does.

import { readFileSync } from "node:fs";

// The doubling chain would never end by itself.
const MAX_IMPORT_CALLS = 100_000;

class Enough extends Error {}

let digest = 0;
let importCalls = 0;

function note(value: number): void {
  digest = (Math.imul(digest, 31) + value) | 0;
}

function see(value: number): void {
  note(value);
  if (++importCalls > MAX_IMPORT_CALLS) throw new Enough();
}

const module = new WebAssembly.Module(readFileSync(process.argv[2]!));
const { memory, ...functions } = new WebAssembly.Instance(module, { host: { see } }).exports;
const bytes = new Uint8Array((memory as WebAssembly.Memory).buffer);
bytes.set(bytes.map((_, address) => 1 + (address % 251)));
// The nested `if`s stop here, at a depth that depends on the argument.
bytes[30_000] = 0;

for (const run of Object.values(functions)) {
  for (const argument of [0, 3, 12_345, 29_990, 49_999]) {
    importCalls = 0;
    try {
      note((run as (argument: number) => number)(argument));
    } catch (error) {
      if (!(error instanceof Enough)) throw error;
    }
  }
}
console.log(digest);
