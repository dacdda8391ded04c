// Stands between an instance and the program, and logs the calls each way.
// `crates/verify/src/workload/calls.rs` describes the log, and compares several.

const { randomUUID } = require("node:crypto");
const { join } = require("node:path");
const { Log } = require("./log.cjs");
const { aroundCalls, aroundNew } = require("./realms.cjs");
const replay = require("./replay.cjs");
const { digest, showAll, showResult, showThrown, showWritten } = require("./values.cjs");

/** @typedef {import("./realms.cjs").Realm} Realm */

/** Later lines are logged in batches, each as a hash. */
const PLAIN_LINES = 1_000_000;
const BATCH_LINES = 20_000;
const WASI = ["wasi_snapshot_preview1", "wasi_unstable"];

const clock = process.hrtime.bigint;
/** @type {WeakMap<Function, Function>} */
const wrappers = new WeakMap();
/** @type {WeakMap<Function, Function>} */
const originals = new WeakMap();
/** @type {WeakMap<object, { boundary: Boundary, name: string }>} */
const tables = new WeakMap();
/** @type {Set<Boundary>} */
const batching = new Set();
let isFinalizing = false;

/** Only a function of WebAssembly's own will do as a `funcref`. @param {unknown} value */
const unwrap = (value) => (typeof value === "function" && originals.get(value)) || value;
/** Unlike `instanceof`, this holds across realms. @param {any} value @param {string} kind */
const is = (value, kind) => value?.[Symbol.toStringTag] === `WebAssembly.${kind}`;
/** @param {string} name */
const escaped = (name) => JSON.stringify(name).slice(1, -1);

class Boundary {
  #realm;
  #log;
  #lines = 0;
  #batch = "";
  #depth = 0;
  /** @type {WebAssembly.Memory | undefined} */
  #memory;
  /** @type {InstanceType<typeof replay.Tape> | undefined} */
  #tape;

  /** @param {Realm} realm @param {string} folder */
  constructor(realm, folder) {
    this.#realm = realm;
    // The names sort in the order in which the instances were made.
    this.path = join(folder, `${String(clock()).padStart(24, "0")}-${randomUUID()}`);
    this.#log = new Log(`${this.path}.calls`);
  }

  /** What is missing or wrong stays so, for the engine to refuse. @param {WebAssembly.Module} module @param {any} given */
  imports(module, given) {
    if (Object(given) !== given) return given;
    const imports = Object.create(null);
    for (const { module: space, name, kind } of WebAssembly.Module.imports(module)) {
      const items = given[space];
      if (Object(items) !== items) continue;
      const item = items[name];
      const isCallable = kind === "function" && typeof item === "function";
      (imports[space] ??= Object.create(null))[name] = isCallable ? this.#imported(space, name, item) : item;
      if (kind === "table" || kind === "memory") this.#note(`${space}.${name}`, item);
    }
    return imports;
  }

  /** @param {[string, any][]} entries */
  exports(entries) {
    const exports = Object.create(null);
    for (const [name, item] of entries) {
      exports[name] = typeof item === "function" ? this.exported(name, item) : item;
      this.#note(name, item);
    }
    return Object.freeze(exports);
  }

  /** @param {string} name @param {Function} callee */
  exported(name, callee) {
    const label = escaped(name);
    /** @param {unknown[]} args */
    const wrapper = (...args) => {
      // When the collector frees an object differs from run to run, and it need never do so.
      if (isFinalizing) return undefined;
      this.#add(`${this.#depth === 0 ? "E" : "C"}\t${label}${showAll(args)}`);
      return this.#call(callee, args.map(unwrap));
    };
    Object.defineProperties(wrapper, { name: { value: callee.name }, length: { value: callee.length } });
    originals.set(wrapper, callee);
    if (!wrappers.has(callee)) wrappers.set(callee, wrapper);
    return wrapper;
  }

  /** @param {string} space @param {string} name @param {Function} callee */
  #imported(space, name, callee) {
    const label = escaped(`${space}.${name}`);
    const isWasi = WASI.includes(space);
    const writes = isWasi && (name === "fd_write" || name === "fd_pwrite");
    const tape = () => (this.#tape ??= new replay.Tape(`${this.#lines} ${label}`));
    const { Error } = this.#realm;
    /** @param {any[]} args */
    return (...args) => {
      const written = writes && this.#memory ? `\t${showWritten(args, this.#memory.buffer)}` : "";
      this.#add(`I\t${label}${showAll(args)}${written}`);
      const [outer, frames] = [replay.current.tape, Error.stackTraceLimit];
      replay.current.tape = tape;
      // Optimizing changes stack traces, and a panic hook copies one into the module's heap.
      Reflect.set(Error, "stackTraceLimit", 0);
      try {
        const result = this.#call(callee, args);
        if (isWasi && result === 0 && this.#memory) replay.afterWasi(name, args, this.#memory.buffer);
        return unwrap(result);
      } finally {
        replay.current.tape = outer;
        Reflect.set(Error, "stackTraceLimit", frames);
      }
    };
  }

  /** @param {Function} callee @param {unknown[]} args */
  #call(callee, args) {
    let result;
    this.#depth++;
    try {
      result = Reflect.apply(callee, undefined, args);
    } catch (thrown) {
      this.#add(`T\t${showThrown(thrown)}`);
      throw thrown;
    } finally {
      this.#depth--;
    }
    this.#add(`R${showResult(result)}`);
    return result;
  }

  /** @param {string} name @param {any} item */
  #note(name, item) {
    if (is(item, "Table")) tables.set(item, { boundary: this, name });
    if (is(item, "Memory")) this.#memory ??= item;
  }

  /** @param {string} line */
  #add(line) {
    if (++this.#lines <= PLAIN_LINES) return this.#log.add(line);
    if (this.#batch === "") batching.add(this);
    this.#batch += `${line}\n`;
    if (this.#lines % BATCH_LINES === 0) this.endBatch();
  }

  endBatch() {
    const calls = Math.ceil((this.#lines % BATCH_LINES || BATCH_LINES) / 2);
    this.#log.add(`B\t${calls}\t${digest(this.#batch)}`);
    this.#batch = "";
    batching.delete(this);
  }
}

/** @param {Realm} realm */
function prepare(realm) {
  const { Table } = realm.WebAssembly;
  const { set } = Table.prototype;
  const scratch = new Table({ element: "anyfunc", initial: 1 });
  /** A table of `externref` holds the program's own functions. @param {Function} value */
  function isWasm(value) {
    try {
      set.call(scratch, 0, value);
      set.call(scratch, 0, null);
      return true;
    } catch {
      return false;
    }
  }
  // Emscripten's glue calls function pointers, and wasm-bindgen's destructors, through the table.
  aroundCalls(Table.prototype, "get", (get, args, table) => {
    const [element, owner] = [get(...args), tables.get(table)];
    if (!owner || typeof element !== "function") return element;
    if (wrappers.has(element)) return wrappers.get(element);
    return isWasm(element) ? owner.boundary.exported(`${owner.name}[${args[0]}]`, element) : element;
  });
  /** @type {import("./realms.cjs").Around} */
  const unwrapping = (original, args) => original(...args.map(unwrap));
  aroundCalls(Table.prototype, "set", unwrapping);
  aroundCalls(Table.prototype, "grow", unwrapping);
  aroundCalls(realm.WebAssembly, "promising", unwrapping);

  aroundNew(realm, "FinalizationRegistry", (create, [finalize]) => {
    if (typeof finalize !== "function") return create(finalize);
    return create((/** @type {unknown} */ held) => {
      isFinalizing = true;
      try {
        finalize(held);
      } finally {
        isFinalizing = false;
      }
    });
  });
}

process.on("exit", () => batching.forEach((boundary) => boundary.endBatch()));

module.exports = { Boundary, prepare };
