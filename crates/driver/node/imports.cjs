// Lets a build with LLVM's counters be instantiated.
//
// LLVM takes the address of each function that it counts, so the linker keeps dead code, and the
// imports of that code. The program does not supply those, and they are never called.

function missing() {
  throw new Error("the module called an import that was not supplied");
}

/** @param {any[]} args Those of `new Instance` or `instantiate`. */
function withAllImports([source, imports, ...rest]) {
  /** @param {string | symbol} from */
  const padded = (from) => new Proxy({}, { get: (_, name) => imports?.[from]?.[name] ?? missing });
  return [source, new Proxy({}, { get: (_, from) => padded(from) }), ...rest];
}

module.exports = { withAllImports };
