// `inline-opt verify` has Node load this into every process and worker, before the program.
// Whichever of the two modules the program compiles, it gets the one that this run is for. What
// its instances do is written to the run's folder, for `src/verify/command.rs`.

const { readFileSync, writeFileSync } = require("node:fs");
const { join } = require("node:path");
const { isAnyArrayBuffer } = require("node:util").types;
const boundary = require("./boundary.cjs");
const { saveAtEnd } = require("./counts.cjs");
const { plan } = require("./plan.cjs");
const { aroundCalls, aroundNew, onEachRealm } = require("./realms.cjs");
const replay = require("./replay.cjs");

/** The bytes to compile in place of `source`, if that is one of the two. @param {any} source */
function replacement(source) {
  if (!isAnyArrayBuffer(source) && !ArrayBuffer.isView(source)) return undefined;
  const { buffer = source, byteOffset = 0, byteLength } = /** @type {any} */ (source);
  const isKnown = plan.known.some(({ path, size }) => {
    return size === byteLength && readFileSync(path).equals(new Uint8Array(buffer, byteOffset, size));
  });
  return isKnown ? readFileSync(plan.module) : undefined;
}

/** A module that is posted to a worker keeps its sections, and not its identity. @param {any} module */
const isOurs = (module) =>
  module?.[Symbol.toStringTag] === "WebAssembly.Module" && WebAssembly.Module.customSections(module, plan.mark).length > 0;

/** @param {string} name */
const isAdded = (name) => name.startsWith(plan.mark);

/** Each added export is a global with a bit for each of 64 blocks. @param {WebAssembly.Exports} exports */
function reached(exports) {
  const added = Object.keys(exports).filter(isAdded);
  return BigInt64Array.from(added, (name) => /** @type {WebAssembly.Global} */ (exports[name]).value);
}

/**
 * The imports to instantiate `module` with, and what to do with the instance.
 * @param {import("./realms.cjs").Realm} realm @param {WebAssembly.Module} module @param {unknown} imports
 * @returns {[unknown, (instance: WebAssembly.Instance) => WebAssembly.Instance]}
 */
function link(realm, module, imports) {
  const edge = new boundary.Boundary(realm, plan.run);
  /** @param {WebAssembly.Instance} instance */
  function finish(instance) {
    const all = Object.entries(instance.exports);
    const own = all.filter(([name]) => !isAdded(name));
    if (own.length < all.length) saveAtEnd(`${edge.path}.reached`, instance.exports, reached);
    return Object.defineProperty(instance, "exports", { value: edge.exports(own), configurable: true });
  }
  return [edge.imports(module, imports), finish];
}

/** @param {import("./realms.cjs").Realm} realm */
function prepare(realm) {
  const api = realm.WebAssembly;
  const { compile, instantiate } = api;
  /** @param {any} source */
  const replaced = (source) => {
    const bytes = replacement(source);
    if (!bytes) writeFileSync(join(plan.run, "another.module"), "");
    return bytes ?? source;
  };
  /** @param {WebAssembly.Module} module @param {unknown} given */
  const start = (module, given) =>
    realm.Promise.resolve().then(() => {
      const [imports, finish] = link(realm, module, given);
      return instantiate(module, /** @type {WebAssembly.Imports} */ (imports)).then(finish);
    });
  /** @param {Promise<WebAssembly.Module>} compiling @param {any} imports */
  const withInstance = (compiling, imports) =>
    compiling.then(async (module) => {
      return { module, instance: await (isOurs(module) ? start(module, imports) : instantiate(module, imports)) };
    });

  aroundNew(api, "Module", (create, [source, ...rest]) => create(replaced(source), ...rest));
  aroundCalls(api, "compile", (create, [source, ...rest]) => create(replaced(source), ...rest));
  aroundCalls(api.Module, "exports", (list, args) => list(...args).filter((/** @type {any} */ it) => !isAdded(it.name)));
  aroundNew(api, "Instance", (create, [module, given]) => {
    if (!isOurs(module)) return create(module, given);
    const [imports, finish] = link(realm, module, given);
    return finish(create(module, imports));
  });
  aroundCalls(api, "instantiate", (create, [source, imports, ...rest]) => {
    if (isOurs(source)) return start(source, imports);
    const bytes = replaced(source);
    if (bytes === source) return create(source, imports, ...rest);
    return withInstance(Reflect.apply(compile, api, [bytes, ...rest]), imports);
  });
  aroundCalls(api, "compileStreaming", async (create, [source, ...rest]) => {
    const response = await source;
    const bytes = response instanceof Response && replacement(await response.clone().arrayBuffer());
    return create(bytes ? new Response(bytes, response) : response, ...rest);
  });
  aroundCalls(api, "instantiateStreaming", (_, [source, imports, ...rest]) => {
    return withInstance(Reflect.apply(api.compileStreaming, api, [source, ...rest]), imports);
  });
  boundary.prepare(realm);
}

onEachRealm((realm) => {
  replay.prepare(realm);
  // There is none under `--jitless`, and a context may have a mock.
  if (realm.WebAssembly?.Table) prepare(realm);
});
