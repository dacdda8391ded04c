// Each of Node's `vm` contexts has its own `WebAssembly`, `Date` and `Math`. Jest runs every test
// file in one, so a hook on the main global object alone would miss them.

const vm = require("node:vm");

/** @typedef {typeof globalThis} Realm */

/**
 * Calls `prepare` with this thread's global object, and later with that of each new context,
 * before any code runs there.
 * @param {(realm: Realm) => void} prepare
 */
function onEachRealm(prepare) {
  const { runInContext } = vm.Script.prototype;
  const globalObject = new vm.Script("this");
  const seen = new WeakSet();
  /** @param {vm.Context} context */
  function enter(context) {
    if (vm.isContext(context) && !seen.has(context)) {
      seen.add(context);
      prepare(runInContext.call(globalObject, context));
    }
    return context;
  }
  prepare(globalThis);
  aroundCalls(vm, "createContext", (create, args) => enter(create(...args)));
  // `runInNewContext` makes its context without the exported function, and then comes here.
  aroundCalls(vm.Script.prototype, "runInContext", (run, args) => (enter(args[0]), run(...args)));
}

/** @type {WeakSet<Function>} */
const hooks = new WeakSet();

/**
 * Replaces the function `owner[name]` with one that `handler` stands between. A context may be
 * given another realm's objects, so one that has a hook gets no second.
 * @param {any} owner @param {string} name @param {ProxyHandler<any>} handler
 */
function hook(owner, name, handler) {
  const original = owner?.[name];
  if (typeof original !== "function" || hooks.has(original)) return;
  const proxy = new Proxy(original, handler);
  hooks.add(proxy);
  Reflect.set(owner, name, proxy);
  if (original.prototype?.constructor === original) Reflect.set(original.prototype, "constructor", proxy);
}

/** @typedef {(original: (...args: any[]) => any, args: any[], self: any) => any} Around */

/** @param {any} owner @param {string} name @param {Around} around */
function aroundCalls(owner, name, around) {
  hook(owner, name, {
    apply: (target, self, args) => around((...args) => Reflect.apply(target, self, args), args, self),
  });
}

/** The same for `new owner[name]()`. @param {any} owner @param {string} name @param {Around} around */
function aroundNew(owner, name, around) {
  hook(owner, name, {
    construct: (target, args, kind) => around((...args) => Reflect.construct(target, args, kind), args, kind),
  });
}

module.exports = { onEachRealm, aroundCalls, aroundNew };
