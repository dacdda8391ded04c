// Keeps the command from writing over its own inputs and outputs, or over a file of another kind.
// The rules and the words are those of the native binary, in `crates/driver/src/files`.

import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { buffer } from "node:stream/consumers";

import { Failure, MODULE, PROFILE, isStdout, locate, startsAs } from "./files.ts";

const [INPUT, OUTPUT, REPORT] = ["the input module", "the output module", "the report"];

/** Enough to get past the comments that open a text module. */
const HEAD_BYTES = 1 << 20;

interface Paths {
  input: string;
  output: string;
  config?: string[];
  pgo?: string;
  report?: string;
}

export async function checkClashes({ input, output, config = [], pgo, report }: Paths): Promise<void> {
  const all = await Promise.all([
    find(INPUT, input),
    ...config.map((path) => find("the settings file", path)),
    find("the input profile", pgo),
    find(OUTPUT, output),
    find(REPORT, report),
  ]);
  const files = all.filter((it) => it !== undefined);
  for (const [index, { role, path, identity, size }] of files.entries()) {
    if (!isOutput(role)) continue;
    const others = files.slice(0, index).filter((it) => !(role === OUTPUT && it.role === INPUT));
    const other = others.find((it) => it.identity === identity);
    if (other) {
      throw new Failure(2, `${role} ${path} would replace ${other.role} ${other.path}; give each a file of its own`);
    }
    const what = size && !isStdout(path) && (await foreignContents(role, await locate(path)));
    if (what) {
      const remedy = "choose another file, or delete that one first";
      throw new Failure(2, `${role} would replace ${path}, which is ${what}; ${remedy}`);
    }
  }
}

function isOutput(role: string): boolean {
  return role === OUTPUT || role === REPORT;
}

/** Nothing for a pipe or a device, which keeps nothing that could be lost. */
async function find(role: string, path?: string) {
  if (path === undefined) return undefined;
  // The shell may have put a file behind the stream.
  const behind = path !== "-" ? path : isOutput(role) ? "/dev/stdout" : "/dev/stdin";
  const found = await stat(behind, { bigint: true }).catch(() => undefined);
  if (found && !found.isFile()) return undefined;
  const identity = found?.ino ? `${found.dev}:${found.ino}` : await locate(behind);
  return { role, path, identity, size: found?.size };
}

/** What the file is, if an output of this role must not replace it. */
async function foreignContents(role: string, place: string): Promise<string | undefined> {
  const head = await buffer(createReadStream(place, { end: HEAD_BYTES })).catch(() => Buffer.of());
  if (head.length === 0) return undefined;
  if (startsAs(MODULE, head)) return role === OUTPUT ? undefined : "a WebAssembly module";
  if (startsAs(PROFILE, head)) return "a profile";
  const text = String(head).trimStart();
  const isText = place.endsWith(".wat") || (/^[(;]/.test(text) && /\((module|component|func)/.test(text));
  return isText && !(role === OUTPUT && place.endsWith(".wasm")) ? "a module's text" : undefined;
}
