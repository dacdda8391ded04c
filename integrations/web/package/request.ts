// Checks a caller's arguments, and puts them in the form that `src/request.rs` reads.

import type { Options, SettingsFile } from "./types.ts";

const isText = (value: unknown): value is string => typeof value === "string";
const isFile = (file?: Partial<SettingsFile>) => isText(file?.name) && isText(file.text);
// By tag, since `instanceof` fails for a buffer from another realm, such as a test runner's.
const isBuffer = (value: unknown): value is ArrayBuffer =>
  Object.prototype.toString.call(value).endsWith("ArrayBuffer]");

const OPTIONS: Record<keyof Options, [string, (value: unknown) => boolean]> = {
  config: [
    "TOML text, or a list of { name, text }",
    (it) => isText(it) || (Array.isArray(it) && it.every(isFile)),
  ],
  profile: ["a string", isText],
  preset: ["a string", isText],
  goal: ["a string", isText],
  set: ["a list of KEY=VALUE strings", (it) => Array.isArray(it) && it.every(isText)],
  pgo: ["a Uint8Array or an ArrayBuffer", (it) => ArrayBuffer.isView(it) || isBuffer(it)],
  name: ["a string", isText],
  decisions: ["a boolean", (it) => typeof it === "boolean"],
  onProgress: ["a function", (it) => typeof it === "function"],
};

export function encodeRequest(options: Options): string {
  if (typeof options !== "object" || options === null) throw new TypeError("the options must be an object");
  for (const [key, value] of Object.entries(options)) {
    if (!Object.hasOwn(OPTIONS, key)) {
      throw new TypeError(`unknown option \`${key}\`; the options are ${Object.keys(OPTIONS).join(", ")}`);
    }
    const [expected, accepts] = OPTIONS[key as keyof Options];
    if (value !== undefined && !accepts(value)) throw new TypeError(`\`${key}\` must be ${expected}`);
  }
  const { config = [], goal, preset, profile, set = [] } = options;
  const files = isText(config) ? [{ name: "inline.toml", text: config }] : config;
  return toJson({ files, preset, profile, set: goal === undefined ? set : [`goal=${toJson(goal)}`, ...set] });
}

/** Rust's strings can't hold half of a surrogate pair. */
export function toJson(value: unknown): string {
  return JSON.stringify(value, (_, it: unknown) => (isText(it) ? it.toWellFormed() : it));
}

export function toBytes(source: Uint8Array | ArrayBuffer): Uint8Array {
  if (ArrayBuffer.isView(source)) return new Uint8Array(source.buffer, source.byteOffset, source.byteLength);
  if (isBuffer(source)) return new Uint8Array(source);
  throw new TypeError("the module must be a Uint8Array or an ArrayBuffer");
}
