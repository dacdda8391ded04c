// What `cargo xtask web test` has built, and ways to make and run modules.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";

assert(process.env.INLINE_OPT_WEB_TESTS, "run these tests with `cargo xtask web test`");
export const built = JSON.parse(process.env.INLINE_OPT_WEB_TESTS) as Record<
  "native" | "tarball" | "package" | "playground",
  string
> & { corpus: string[] };

/** Outside the checkout. */
export const scratch = mkdtempSync(join(tmpdir(), "inline-opt-web-"));
after(() => rmSync(scratch, { recursive: true }));

export const example = (name: string) => join(built.playground, "examples", `${name}.wasm`);

/** Uses each layer of the settings. */
export const MANIFEST = `\uFEFF[package.metadata.inline]\r
never = ["core::fmt::*"]\r
\r
[package.metadata.inline.profile.release]\r
preset = "speed"\r
names = "strip"\r
`;

export function save(name: string, contents: string | Uint8Array) {
  writeFileSync(join(scratch, name), contents);
  return join(scratch, name);
}

export function assemble(name: string, text: string) {
  execFileSync("wat2wasm", ["--debug-names", save(`${name}.wat`, text), "-o", `${name}.wasm`], { cwd: scratch });
  return join(scratch, `${name}.wasm`);
}

/** `run` calls `helper` once, which is not worth inlining. `tiny` is. */
export function program(helperName = "helper") {
  const steps = Array.from({ length: 12 }, (_, n) => `i32.const ${1001 + 2 * n} i32.mul local.get 0 i32.xor`);
  const name = [...Buffer.from(helperName)].map((byte) => `\\${byte.toString(16).padStart(2, "0")}`).join("");
  return assemble(
    "program",
    `(module
      (func $tiny (param i32) (result i32) (i32.add (local.get 0) (i32.const 77)))
      (func (export "${name}") (param i32) (result i32) local.get 0 ${steps.join(" ")})
      (func $run (export "run") (param i32) (result i32) (call 1 (call $tiny (local.get 0)))))`,
  );
}

/** The JSON report that the native binary wrote, less what only that binary measures. */
export function nativeReport(name: string): unknown {
  const report = JSON.parse(readFileSync(join(scratch, name), "utf8"));
  delete report.output;
  return report;
}

export function runNative(...args: string[]) {
  return spawnSync(built.native, args, { cwd: scratch, encoding: "utf8" });
}

export function nativeBytes(path: string, ...flags: string[]) {
  const { status, stderr } = runNative(path, "-o", "native.wasm", ...flags);
  assert.equal(status, 0, stderr);
  return readFileSync(join(scratch, "native.wasm"));
}

/** A failing `deepEqual` would spend minutes on the difference. */
export function assertSameBytes(found: Uint8Array, expected: Uint8Array) {
  assert(Buffer.from(found).equals(expected), `${found.length} bytes differ from the ${expected.length} expected`);
}

export function assertSameBehaviour(original: Uint8Array, optimized: Uint8Array) {
  const results = (wasm: Uint8Array) => {
    const { exports } = new WebAssembly.Instance(new WebAssembly.Module(new Uint8Array(wasm)));
    return [0, 1, 20].map(exports.run as (seed: number) => number);
  };
  assert.deepEqual(results(optimized), results(original));
}

/** A binary module with one function, `run(i32) -> i32`, of these instructions. */
export function oneFunction(instructions: number[]) {
  const leb = (n: number): number[] => (n < 128 ? [n] : [(n & 127) | 128, ...leb(n >> 7)]);
  const sized = (bytes: number[]) => leb(bytes.length).concat(bytes);
  const header = [0, 97, 115, 109, 1, 0, 0, 0, 1, 6, 1, 96, 1, 127, 1, 127, 3, 2, 1, 0, 7, 7, 1, 3, 114, 117, 110, 0, 0];
  return Uint8Array.from(header.concat(10, sized([1].concat(sized([0].concat(instructions, 11))))));
}
