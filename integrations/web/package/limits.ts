// Holds an output to `max-size`, `max-gzip` and `max-brotli`. The engine has no brotli, so its host measures that.

const LIMITS = [
  ["max-size", ""],
  ["max-gzip", " with gzip"],
  ["max-brotli", " with brotli"],
];

/** A message for each limit that `wasm` is past, or that can't be checked here. `limits` is the engine's JSON. */
export function checkLimits(wasm: Uint8Array, limits: string, gzipSize: (bytes: Uint8Array) => number): string[] {
  // Not an import, which bundlers for the browser would try to resolve.
  const zlib = () => globalThis.process?.getBuiltinModule?.("node:zlib");
  const measures = [() => wasm.length, () => gzipSize(wasm), () => zlib()?.brotliCompressSync(wasm).length];
  return compareWithLimits(limits, (at) => measures[at](), "is checked only on Node");
}

/** `measure` gives the size that the limit at this place in `limits` is about. Where it can't, `excuse` says why. */
export function compareWithLimits(limits: string, measure: (at: number) => number | undefined, excuse: string): string[] {
  const count = (bytes: number) => bytes.toLocaleString("en-US");
  return (JSON.parse(limits) as (number | null)[]).flatMap((limit, at) => {
    if (limit === null) return [];
    const [[key, how], bytes] = [LIMITS[at], measure(at)];
    if (bytes === undefined) return [`\`${key}\` ${excuse}`];
    if (bytes <= limit) return [];
    return [`the output has ${count(bytes)} bytes${how}, which is ${count(bytes - limit)} over \`${key}\` (${count(limit)})`];
  });
}
