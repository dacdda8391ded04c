// Node's side of `src/race/in_shell.rs`: answers each line of JSON with one timed call.

import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";

type Request = { path: string; seed: number };
type Lap = { seconds: number; checksum: number };

const modules = new Map<string, WebAssembly.Module>();

/** V8 shares machine code between equal modules, so each gets a custom section of its own. */
function compileApart(path: string): WebAssembly.Module {
  const emptyName = 0;
  const contents = Buffer.from([emptyName, ...Buffer.from(String(modules.size))]);
  const customSection = Buffer.from([0, contents.length, ...contents]);
  return new WebAssembly.Module(Buffer.concat([readFileSync(path), customSection]));
}

function lap({ path, seed }: Request): Lap {
  const module = modules.get(path) ?? compileApart(path);
  modules.set(path, module);
  const run = new WebAssembly.Instance(module).exports.run as (seed: number) => number;
  const start = performance.now();
  const checksum = run(seed) >>> 0;
  return { seconds: (performance.now() - start) / 1000, checksum };
}

for await (const line of createInterface({ input: process.stdin })) {
  console.log(JSON.stringify(lap(JSON.parse(line))));
}
