// `inline-opt record` has Node load this into every process and worker, before the program.
// It writes the profile of each instrumented instance beside itself, for `src/profile/record.rs`.
//
// The types in this folder are comments, so that a Node too old to strip them runs it too.

const { randomUUID } = require("node:crypto");
const { join } = require("node:path");
const { saveAtEnd } = require("./counts.cjs");
const { withAllImports } = require("./imports.cjs");
const { aroundCalls, aroundNew, onEachRealm } = require("./realms.cjs");

/** @param {(index: number) => bigint} word */
const profileOf = (word) => BigInt64Array.from({ length: Number(word(1)) }, (_, index) => word(index));

/** @param {WebAssembly.Instance | WebAssembly.WebAssemblyInstantiatedSource} result */
function watch(result) {
  const word = ("instance" in result ? result.instance : result).exports.__inline_opt_profile;
  if (typeof word === "function") saveAtEnd(join(__dirname, `${randomUUID()}.profile`), word, profileOf);
  return result;
}

/** @param {any[]} args */
const prepared = (args) => (process.env.INLINE_OPT_COUNTING ? withAllImports(args) : args);

onEachRealm(({ WebAssembly }) => {
  aroundNew(WebAssembly, "Instance", (create, args) => watch(create(...prepared(args))));
  for (const name of ["instantiate", "instantiateStreaming"]) {
    aroundCalls(WebAssembly, name, (create, args) => create(...prepared(args)).then(watch));
  }
});
