// Holds an output to `max-size`, `max-gzip` and `max-brotli`. The engine has no compressor, so Node's measure it.

/** A message for each limit that `wasm` is past, or that can't be checked here. `limits` is the engine's JSON. */
export function checkLimits(wasm: Uint8Array, limits: string): string[] {
  const [size, gzip, brotli] = JSON.parse(limits) as (number | null)[];
  // Not an import, which bundlers for the browser would try to resolve.
  const zlib = () => globalThis.process?.getBuiltinModule?.("node:zlib");
  const checks = [
    ["max-size", "", size, () => wasm.length],
    ["max-gzip", " with gzip", gzip, () => zlib()?.gzipSync(wasm).length],
    ["max-brotli", " with brotli", brotli, () => zlib()?.brotliCompressSync(wasm).length],
  ] as const;
  const count = (bytes: number) => bytes.toLocaleString("en-US");
  return checks.flatMap(([key, how, limit, measure]) => {
    if (limit === null) return [];
    const bytes = measure();
    if (bytes === undefined) return [`\`${key}\` is checked only on Node`];
    if (bytes <= limit) return [];
    return [`the output has ${count(bytes)} bytes${how}, which is ${count(bytes - limit)} over \`${key}\` (${count(limit)})`];
  });
}
