// `node build-package.ts DIR VERSION`: lays out the npm package from what wasm-bindgen left in `generated`.

import { execFileSync } from "node:child_process";
import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { build } from "esbuild";

import { COMMON, ROOT } from "./bundle.ts";
import { shrink } from "./shrink.ts";

const [dir, version] = process.argv.slice(2);

function tsc(...args: string[]): void {
  execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", ...args], { cwd: ROOT, stdio: "inherit" });
}

tsc("--project", "package", "--outDir", join(ROOT, "generated/types"));
for (const name of ["index", "error", "types"]) {
  const declarations = readFileSync(join(ROOT, `generated/types/${name}.d.ts`), "utf8");
  writeFileSync(join(dir, `${name}.d.ts`), declarations.replaceAll('.ts";', '.js";'));
}

await build({
  ...COMMON,
  entryPoints: ["package/index.ts", "package/cli.ts"],
  outdir: dir,
  external: ["node:*"],
  define: { VERSION: JSON.stringify(version) },
});
copyFileSync(join(ROOT, "package/README.md"), join(dir, "README.md"));
for (const license of ["LICENSE-APACHE", "LICENSE-MIT"]) copyFileSync(join(ROOT, "../..", license), join(dir, license));
const manifest = {
  name: "inline-opt",
  version,
  description: "A post-link WebAssembly optimizer, for browsers, workers and Node",
  keywords: ["webassembly", "wasm", "optimizer", "inlining"],
  license: "MIT OR Apache-2.0",
  type: "module",
  exports: { ".": { types: "./index.d.ts", default: "./index.js" } },
  types: "./index.d.ts",
  bin: { "inline-opt": "cli.js" },
  engines: { node: ">=22.3" },
};
writeFileSync(join(dir, "package.json"), `${JSON.stringify(manifest, null, 2)}\n`);

const engine = join(dir, "inline-opt.wasm");
copyFileSync(join(ROOT, "generated/library.wasm"), engine);
// npm sends a package through gzip.
writeFileSync(engine, await shrink(dir, engine, "gzip"));
