// The tarball, installed in a folder outside the checkout.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { linkSync, mkdirSync, readFileSync, readdirSync, statSync, symlinkSync, truncateSync } from "node:fs";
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

test("it writes over no input and no file of another kind, and says so as the native binary does", () => {
  const files = {
    "settings.json": "pgo = 'named.profile'",
    "named.profile": "\0iop",
    "module.json": readFileSync(program()),
    "text.json": ";; A comment\n(module)",
  };
  for (const [name, contents] of Object.entries(files)) save(name, contents);
  symlinkSync("settings.json", join(scratch, "soft"));
  symlinkSync("new.wasm", join(scratch, "dangling.json"));
  linkSync(join(scratch, "settings.json"), join(scratch, "hard"));
  for (const line of [
    "--pgo named.profile -o ./named.profile",
    "--config settings.json -o named.profile",
    "--config settings.json -o soft",
    "--config settings.json -o hard",
    "--config soft -o new.wasm --report settings.json",
    "-o new.wasm --report dangling.json",
    "-o new.wasm --report module.json",
    "-o new.wasm --report text.json",
    "-o named.profile",
  ]) {
    const call = ["program.wasm", ...line.split(" ")];
    const [ours, native] = [spawnSync(bin, call, inScratch), runNative(...call)];
    assert.match(ours.stderr, /would replace/);
    assert.deepEqual([ours.status, ours.stderr], [2, native.stderr]);
  }
  for (const [name, contents] of Object.entries(files)) assertSameBytes(read(name), Buffer.from(contents));
});

test("it refuses an input that is endless or past its limit", () => {
  truncateSync(save("huge", "\0asm"), 2 ** 30 + 1);
  for (const [args, status, words] of [
    [["/dev/zero"], 1, /not a WebAssembly module/],
    [["huge"], 1, /larger than 1073741824 bytes/],
    [[program(), "--pgo", "/dev/zero"], 1, /not a profile/],
    [[program(), "--pgo", "huge"], 1, /larger than 268435456 bytes/],
    [[program(), "--config", "/dev/zero"], 2, /larger than 4194304 bytes/],
  ] as const) {
    const ours = spawnSync(bin, [...args, "-o", "new.wasm"], inScratch);
    assert.match(ours.stderr, words);
    assert.equal(ours.status, status);
  }
});

test("past a size limit it writes the output, and fails", () => {
  for (const key of ["max-size", "max-gzip", "max-brotli"]) {
    const run = (limit: string) => spawnSync(bin, [program(), "-o", `${key}.wasm`, "--set", `${key}=${limit}`], inScratch);
    const over = run("9");
    assert.ok(over.stderr.includes(`over \`${key}\` (9)`), over.stderr);
    assert.equal(over.status, 1);
    assert.ok(WebAssembly.validate(read(`${key}.wasm`)));
    assert.equal(run("1MB").status, 0);
  }
});

test("it can deny warnings, and refuses an `include`", () => {
  const run = (setting: string) =>
    spawnSync(bin, [program(), "-o", "denied.wasm", "--deny-warnings", "--set", setting], inScratch);
  const [warned, included] = [run('never=["absent"]'), run("include=more.toml")];
  assert.deepEqual([warned.status, included.status, run("rounds=1").status], [1, 2, 0]);
  assert.match(warned.stderr, /denied.wasm was not written/);
  assert.match(included.stderr, /cannot include more.toml: only the native commands read other files/);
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
