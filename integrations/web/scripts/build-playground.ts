// `node build-playground.ts DIR PACKAGE_DIR EXAMPLE.wasm...`: lays out the static site.

import { copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";

import { build } from "esbuild";

import { COMMON, ROOT } from "./bundle.ts";
import { notices } from "./notices.ts";
import { shrink } from "./shrink.ts";

const [dir, packageDir, ...examples] = process.argv.slice(2);

await build({
  ...COMMON,
  entryPoints: ["playground/main.ts", "playground/worker.ts", "playground/style.css"],
  outdir: dir,
  minify: true,
  banner: { js: notices() },
  define: { EXAMPLES: JSON.stringify(examples.map((path) => basename(path))) },
});
copyFileSync(join(ROOT, "playground/index.html"), join(dir, "index.html"));
writeFileSync(join(dir, "inline-opt.wasm"), await shrink(packageDir, join(ROOT, "generated/engine_bg.wasm")));
// The worker looks for it beside itself. It is no part of the npm package.
copyFileSync(join(ROOT, "node_modules/brotli-wasm/pkg.web/brotli_wasm_bg.wasm"), join(dir, "brotli_wasm_bg.wasm"));
copyFileSync(join(ROOT, "node_modules/brotli-wasm/LICENSE"), join(dir, "brotli-wasm.LICENSE.txt"));
mkdirSync(join(dir, "examples"));
for (const path of examples) copyFileSync(path, join(dir, "examples", basename(path)));
