// `node catches.mts GLUE MODULE CALLS` runs `catches.rs` through wasm-bindgen's glue. It prints how
// many calls got as far as `fail`, how far its argument moved in memory, and any profile.

import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { profileOf } from "../../node/profile.mts";

const [gluePath, modulePath, calls] = process.argv.slice(2);
const glue = await import(pathToFileURL(gluePath).href);
const exports = glue.initSync({ module: readFileSync(modulePath) });

const addresses: number[] = [];
Object.assign(globalThis, {
  attempt: glue.fails,
  fail(bytes: Uint8Array): never {
    addresses.push(bytes.byteOffset);
    throw new Error("refused");
  },
});

let caught = 0;
for (let call = 0; call < Number(calls); call++) caught += Number(glue.guarded(call));
const drift = Math.max(...addresses) - Math.min(...addresses);
console.log(JSON.stringify({ caught, reached: addresses.length, drift, profile: profileOf(exports) }));
