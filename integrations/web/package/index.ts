import { withEngine } from "./engine.ts";
import { checkLimits } from "./limits.ts";
import { encodeRequest, toBytes } from "./request.ts";
import type { Optimized, Options, Report } from "./types.ts";

export { type ErrorKind, OptimizeError } from "./error.ts";
export type * from "./types.ts";

/**
 * Optimizes a binary module, or rejects with an `OptimizeError`.
 *
 * The work blocks the calling thread, so a page should call this from a worker.
 */
export async function optimize(module: Uint8Array | ArrayBuffer, options: Options = {}): Promise<Optimized> {
  const [bytes, request] = [toBytes(module), encodeRequest(options)];
  const { name = "<input>", decisions = true, pgo, onProgress } = options;
  return withEngine((engine) => {
    const run = engine.optimize(bytes, request, pgo && toBytes(pgo), decisions);
    const [wasm, report] = [run.wasm() as Uint8Array<ArrayBuffer>, JSON.parse(run.report(name)) as Report];
    report.warnings.push(...checkLimits(wasm, run.limits(), engine.gzipSize));
    return { wasm, report };
  }, onProgress);
}
