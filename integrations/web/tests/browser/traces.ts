// The stack trace of a stripped module, as each browser prints it, through `inline-opt symbolize`.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";

import { assemble, built, nativeBytes, scratch } from "../setup.ts";
import type { Page } from "./page.ts";

const MODULE = `(module
  (import "host" "log" (func $log))
  (func $share (param i32) (result i32) (i32.div_u (i32.const 9) (local.get 0)))
  (func $middle (param i32) (result i32) (call $log) (i32.clz (call $share (local.get 0))))
  (func $run (export "run") (param i32) (result i32) (i32.ctz (call $middle (local.get 0)))))`;

const ship = (text: string, debugFile: string) =>
  nativeBytes(assemble("trap", text), "--set", "rounds=0", "--debug-out", debugFile);

export const TRACES: Record<string, (page: Page) => Promise<void>> = {
  async "a trap gets its names back, from its own build's file only"(page) {
    await page.open("about:blank");
    const trace = await page.run(
      async (bytes) => {
        const { instance } = await WebAssembly.instantiate(Uint8Array.from(bytes), { host: { log() {} } });
        try {
          return String((instance.exports.run as (n: number) => number)(0));
        } catch (error) {
          return (error as Error).stack;
        }
      },
      [...ship(MODULE, "own.wasm")],
    );
    const symbolize = (file: string) =>
      spawnSync(built.native, ["symbolize", file], { cwd: scratch, input: trace, encoding: "utf8" });
    assert.match(symbolize("own.wasm").stdout, /^ *at share\n *at middle\n *at run$/m, trace);

    ship(MODULE.replace("(func $share", '(import "host" "other" (func)) (func $share'), "other.wasm");
    assert.match(symbolize("other.wasm").stderr, /is not the debug file of this build/);
  },
};
