// Loads the optimizer's wasm, and keeps one call's faults from the next.

import init, * as engine from "../generated/engine.js";
import { OptimizeError } from "./error.ts";
import { current } from "./host.ts";
import type { Progress } from "./types.ts";

const OUT_OF_MEMORY =
  "out of memory: WebAssembly gets 4 GiB at most; list no decisions, or use the native inline-opt";

let loading: Promise<unknown> | undefined;

/** Nothing that lives in the engine's memory may leave `work`. */
export async function withEngine<T>(
  work: (exports: typeof engine) => T,
  onProgress?: (progress: Progress) => void,
): Promise<T> {
  loading ??= load().catch((error: unknown) => {
    loading = undefined;
    throw new OptimizeError("load", `the optimizer's own file, inline-opt.wasm, did not load: ${(error as Error).message}`);
  });
  await loading;

  let stop: { error: unknown } | undefined;
  current.panic = undefined;
  current.onProgress = (progress) => {
    try {
      onProgress?.(progress);
    } catch (error) {
      stop = { error };
      throw error;
    }
  };
  let fault: unknown;
  try {
    return work(engine);
  } catch (error) {
    fault = error;
  } finally {
    // A new instance: a trap leaves the old one in any state, and its memory can never shrink.
    engine.__wbg_reset_state();
    current.onProgress = undefined;
  }
  throw stop ? stop.error : explain(fault);
}

async function load(): Promise<void> {
  const url = new URL("./inline-opt.wasm", import.meta.url);
  // Not an import, which bundlers for the browser would try to resolve.
  const files = url.protocol === "file:" && globalThis.process?.getBuiltinModule("node:fs/promises");
  await init({ module_or_path: files ? await files.readFile(url) : url });
}

function explain(fault: unknown): OptimizeError {
  if (fault instanceof OptimizeError) return fault;
  // Short of a panic, Rust runs into `unreachable` only when an allocation fails.
  const isAbort = fault instanceof WebAssembly.RuntimeError && /unreachable/i.test(fault.message);
  const isTooLong = fault instanceof Error && /string (length|longer)|allocation/i.test(fault.message);
  if (current.panic === undefined && (isAbort || isTooLong)) {
    return new OptimizeError("memory", OUT_OF_MEMORY);
  }
  return new OptimizeError("internal", engine.internalError(current.panic ?? String(fault)));
}
