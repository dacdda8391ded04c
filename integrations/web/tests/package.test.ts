// The JS API, on Node.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";

import { build } from "esbuild";

import * as setup from "./setup.ts";

const { MANIFEST, assertSameBehaviour, assertSameBytes, built, example, nativeBytes, runNative, save, scratch } = setup;
const entry = pathToFileURL(join(built.package, "index.js")).href;
const { optimize, OptimizeError } = (await import(entry)) as typeof import("../package/index.ts");
const small = readFileSync(setup.program());

test("one settings text gives the native bytes and report", async () => {
  const [name, input] = [example("json"), readFileSync(example("json"))];
  const config = save("Cargo.toml", MANIFEST);
  for (const profile of [undefined, "release"]) {
    const flags = ["--config", config, "--report", "r.json", ...(profile ? ["--profile", profile] : [])];
    const { wasm, report } = await optimize(input, { config: MANIFEST, profile, name });
    assertSameBytes(wasm, nativeBytes(name, ...flags));
    assert(report.decisions.length > 100);
    assert.deepEqual(report, setup.nativeReport("r.json"));
    assertSameBehaviour(input, wasm);
  }
});

test("the option `goal` gives the native bytes", async () => {
  const { wasm } = await optimize(readFileSync(example("graph")), { preset: "size", goal: "gzip" });
  assertSameBytes(wasm, nativeBytes(example("graph"), "--preset", "size", "--set", "goal=gzip"));
});

// The largest is left to the playground's tests.
for (const path of [example("markdown"), ...built.corpus]) {
  const input = readFileSync(path);
  if (input.length > 5e6) continue;
  test(`${basename(path)} gets the native bytes`, async () => {
    const { wasm, report } = await optimize(input, { preset: "size", decisions: false });
    assertSameBytes(wasm, nativeBytes(path, "--preset", "size"));
    assert.deepEqual(report.decisions, []);
  });
}

test("20,000 nested ifs are optimized", async () => {
  const DEPTH = 20_000;
  // if (x > 1) { x *= 1 + 2; if (x > 1) { ... } }; return x
  const level = [0x20, 0, 0x41, 1, 0x4b, 0x04, 0x40, 0x20, 0, 0x41, 1, 0x41, 2, 0x6a, 0x6c, 0x21, 0];
  const nest = Array.from({ length: DEPTH }, () => level).flat();
  const input = setup.oneFunction(nest.concat(Array.from({ length: DEPTH }, () => 0x0b), 0x20, 0));
  const { wasm } = await optimize(input);
  assert(wasm.length < input.length);
  assertSameBehaviour(input, wasm);
});

test("errors have the native messages, and the next call works", async () => {
  const expected = (await optimize(small)).wasm;
  const cases: [kind: string, input: Uint8Array, config: string, line?: number][] = [
    ["module", new Uint8Array(), ""],
    ["module", Buffer.from("<!doctype html>"), ""],
    ["module", small.subarray(0, 40), ""],
    ["module", setup.oneFunction([0x6a]), ""],
    ["settings", small, "\ntreshold = 3", 2],
    ["settings", small, "preset = ", 1],
  ];
  for (const [kind, input, config, line] of cases) {
    save("bad.wasm", input);
    save("inline.toml", config);
    const { stderr } = runNative("bad.wasm", "-o", "out.wasm", "--config", "inline.toml");
    const error = await optimize(input, { config }).catch((it) => it);
    assert(error instanceof OptimizeError && error instanceof Error);
    assert.equal(`error: ${kind === "module" ? "bad.wasm: " : ""}${error.message}\n`, stderr);
    assert.deepEqual([error.kind, error.line], [kind, line]);
    assertSameBytes((await optimize(small)).wasm, expected);
  }
});

test("wrong arguments are type errors", async () => {
  const untyped = optimize as (...args: unknown[]) => Promise<unknown>;
  await assert.rejects(untyped("app.wasm"), { name: "TypeError", message: /Uint8Array/ });
  await assert.rejects(untyped(small, { presets: "size" }), { name: "TypeError", message: /unknown option `presets`/ });
  await assert.rejects(untyped(small, { config: { preset: "size" } }), { name: "TypeError", message: /TOML text/ });
  assertSameBehaviour(small, (await optimize(Uint8Array.from(small).buffer)).wasm);
});

test("a recorded profile's bytes reach the core", async () => {
  const { stderr } = runNative(save("in.wasm", small), "-o", "out.wasm", "--pgo", basename(save("p", "nonsense")));
  const error = await optimize(small, { config: "pgo = 'p'", pgo: Buffer.from("nonsense") }).catch((it) => it);
  assert.match(error.message, /cannot use the profile p/);
  assert(stderr.includes(error.message), stderr);
  await assert.rejects(optimize(small, { config: "pgo = 'p'" }), { kind: "settings" });
});

test("progress is told, and a listener that throws ends only that run", async () => {
  const stages = new Set();
  await optimize(small, { onProgress: ({ stage }) => stages.add(stage) });
  assert(stages.has("reading") && stages.has("inlining"));
  const stop = new Error("enough");
  const onProgress = () => assert.fail(stop);
  const [stopped, other] = await Promise.allSettled([optimize(small, { onProgress }), optimize(small)]);
  assert(stopped.status === "rejected" && other.status === "fulfilled");
  assert.equal(stopped.reason, stop);
  assertSameBehaviour(small, other.value.wasm);
});

test("running out of memory is an error, and the next call works", () => {
  const script = `
    import { readFileSync } from "node:fs";
    const { optimize } = await import(process.argv[1]);
    const error = await optimize(readFileSync(process.argv[2])).catch((it) => it);
    const { report } = await optimize(readFileSync(process.argv[3]));
    console.log(error.kind, report.calls_inlined)`;
  const args = ["--wasm-max-mem-pages=48", "--input-type=module", "-e", script, entry];
  const { stdout, stderr } = spawnSync(process.execPath, [...args, example("markdown"), setup.program()]);
  assert.equal(String(stdout), "memory 1\n", String(stderr));
});

test("a panic is an internal error, and the next call works", async () => {
  // The API lets no malformed request through, so this goes beneath it.
  const outfile = join(scratch, "engine.mjs");
  await build({ entryPoints: [join(import.meta.dirname, "../package/engine.ts")], bundle: true, format: "esm", outfile });
  save("inline-opt.wasm", readFileSync(join(built.package, "inline-opt.wasm")));
  const { withEngine } = (await import(pathToFileURL(outfile).href)) as typeof import("../package/engine.ts");
  const request = JSON.stringify({ files: [], set: [] });
  for (let round = 0; round < 2; round++) {
    const message = /^internal error: the caller checks what it sends.* at .*exports\.rs:\d+.*please report it/;
    await assert.rejects(withEngine((engine) => engine.checkSettings("{")), { kind: "internal", message });
    assertSameBehaviour(small, await withEngine((engine) => engine.optimize(small, request, undefined, false).wasm()));
  }
});
