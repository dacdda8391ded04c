import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

/** Optimizes a build of the engine with the package that is laid out in `packageDir`. */
export async function shrink(packageDir: string, wasmPath: string, goal?: "gzip"): Promise<Uint8Array> {
  const library = pathToFileURL(join(packageDir, "index.js")).href;
  const { optimize } = (await import(library)) as typeof import("../package/index.ts");
  // The engine is all Rust, but has lost the `producers` section that says so. Users download every byte of growth.
  const set = ["names=strip", "shadow-stack=assume", "max-growth=1"];
  return (await optimize(readFileSync(wasmPath), { goal, set, decisions: false })).wasm;
}
