// What the three builds share.

import { join } from "node:path";

import { type BuildOptions, build } from "esbuild";

export const ROOT = join(import.meta.dirname, "..");

export const COMMON = {
  absWorkingDir: ROOT,
  bundle: true,
  format: "esm",
  target: "es2023",
  logLevel: "warning",
} satisfies BuildOptions;

/** One source and all that it imports, minified. */
export async function bundled(entry: string): Promise<string> {
  const { outputFiles } = await build({ ...COMMON, entryPoints: [entry], minify: true, write: false });
  return outputFiles[0].text;
}
