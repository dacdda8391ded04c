// The tarball, installed in a folder outside the checkout.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import * as setup from "./setup.ts";

const { MANIFEST, assertSameBytes, built, example, nativeBytes, program, runNative, save, scratch } = setup;
const inScratch = { cwd: scratch, encoding: "utf8" } as const;
save("package.json", '{ "type": "module" }');
execFileSync("npm", ["install", "--offline", "--no-audit", "--silent", built.tarball], inScratch);
const bin = join(scratch, "node_modules/.bin/inline-opt");
const read = (name: string) => readFileSync(join(scratch, name));

test("it is at most 1.3 MB", () => {
  assert(statSync(built.tarball).size <= 1_300_000, `it has ${statSync(built.tarball).size} bytes`);
});

test("npx gives the native bytes and report", () => {
  const flags = ["--config", save("Cargo.toml", MANIFEST), "--profile", "release", "--set", "rounds=1"];
  const args = ["--offline", "inline-opt", example("graph"), "-o", "out.wasm", "--report", "ours.json", ...flags];
  const { status, stderr } = spawnSync("npx", args, inScratch);
  assert.equal(status, 0, stderr);
  assert.match(stderr, /out\.wasm: [\d,]+ -> [\d,]+ bytes \(-/);
  assertSameBytes(read("out.wasm"), nativeBytes(example("graph"), "--report", "native.json", ...flags));
  assert.deepEqual(JSON.parse(String(read("ours.json"))), setup.nativeReport("native.json"));
});

test("it works in a pipe, and in place", () => {
  const [path, expected] = [program(), nativeBytes(program())];
  assertSameBytes(execFileSync(bin, ["-", "-qo", "-"], { input: readFileSync(path) }), expected);
  execFileSync(bin, [path, "-qo", path]);
  assertSameBytes(readFileSync(path), expected);
});

test("a failure has the native message and status, and leaves the earlier output", () => {
  save("bad.wasm", "\0asm");
  save("kept.wasm", "earlier");
  mkdirSync(join(scratch, "crate"));
  save("crate/inline.toml", "pgo = 'typical.profile'");
  save("crate/typical.profile", "nonsense");
  const module = program();
  const files = readdirSync(scratch);
  for (const args of [["bad.wasm"], [module, "--preset", "fast"], [module, "--config", "crate/inline.toml"]]) {
    const call = [...args, "-o", "kept.wasm"];
    const [ours, native] = [spawnSync(bin, call, inScratch), runNative(...call)];
    assert.notEqual(ours.status, 0);
    assert.deepEqual([ours.status, ours.stderr], [native.status, native.stderr]);
  }
  assert.equal(spawnSync(bin, [module, "-o", "absent/out.wasm"], inScratch).status, 1);
  assert.equal(spawnSync(bin, [module, "--fast"], inScratch).status, 2);
  assert.equal(String(read("kept.wasm")), "earlier");
  assert.deepEqual(readdirSync(scratch), files);
});

test("a typed program imports it by name", () => {
  save(
    "use.ts",
    `import { type Decision, optimize } from "inline-opt";
    const { wasm, report } = await optimize(new Uint8Array([${readFileSync(program()).join()}]), { preset: "size" });
    const inlined: Decision[] = report.decisions.filter((it) => it.inlined);
    // @ts-expect-error There is no such preset.
    void (() => optimize(wasm, { preset: "fast" }));
    console.log(inlined[0].callee, WebAssembly.validate(wasm));`,
  );
  const tsc = join(import.meta.dirname, "../node_modules/typescript/bin/tsc");
  const checked = spawnSync("node", [tsc, "--strict", "--noEmit", "--module", "nodenext", "use.ts"], inScratch);
  assert.equal(checked.status, 0, checked.stdout);
  assert.equal(execFileSync("node", ["use.ts"], inScratch), "tiny true\n");
});
