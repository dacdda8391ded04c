// `inline-opt record` has Node load this into every process and worker, before the program.
// It writes the profile of each instrumented instance beside itself, for `src/profile/record.rs`.
//
// The types are comments, so that a Node too old to strip them runs it too.

const { randomUUID } = require("node:crypto");
const { renameSync, writeFileSync } = require("node:fs");
const { join } = require("node:path");
const threads = require("node:worker_threads");

/** @typedef {(index: number) => bigint} Word */

const KEY = "inline-opt record";
/** Older instances are written at once and let go, so that a program can make any number. */
const MAX_HELD = 100;
/** How long a worker may take to start writing, and then to finish. */
const ANSWER_MS = 5_000;
const WRITE_MS = 120_000;

/** @type {{ path: string, word: WeakRef<Word> }[]} */
const instances = [];
/** @type {{ path: string, word: Word }[]} */
const held = [];

/** What each worker is doing, by its thread's id. All threads share it. */
const states = /** @type {Int32Array} */ (
  threads.getEnvironmentData(KEY) ?? new Int32Array(new SharedArrayBuffer(1 << 18))
);
threads.setEnvironmentData(KEY, states);
const [IDLE, COUNTING, WRITING] = [0, 1, 2];
/** @param {number} threadId */
const placeOf = (threadId) => threadId % states.length;

/** @param {number} state */
function announce(state) {
  Atomics.store(states, placeOf(threads.threadId), state);
  Atomics.notify(states, placeOf(threads.threadId));
}

/** @param {string} path @param {Word} word */
function write(path, word) {
  const words = BigInt64Array.from({ length: Number(word(1)) }, (_, index) => word(index));
  try {
    writeFileSync(`${path}.part`, words);
    renameSync(`${path}.part`, path);
  } catch (error) {
    console.error(`warning: inline-opt cannot save an instance's counts: ${error}`);
  }
}

function writeOwn() {
  announce(WRITING);
  for (const { path, word } of instances) {
    const alive = word.deref();
    if (alive) write(path, alive);
  }
  announce(IDLE);
}

/**
 * A worker that is stopped from outside gets no event. The inspector reaches it beforehand, even
 * in the middle of a loop or a wait.
 * @param {number[]} places
 */
function writeWorkers(places) {
  const asked = places.filter((place) => Atomics.load(states, place) !== IDLE);
  if (asked.length === 0 || !threads.isMainThread) return;
  const session = new (require("node:inspector").Session)();
  const expression = `globalThis[Symbol.for("${KEY}")]?.([${asked}])`;
  const message = JSON.stringify({ id: 1, method: "Runtime.evaluate", params: { expression } });
  /** @type {string[]} */
  const workers = [];
  session.connect();
  session.on("NodeWorker.attachedToWorker", ({ params }) => workers.push(params.sessionId));
  session.post("NodeWorker.enable", { waitForDebuggerOnStart: false });
  for (const sessionId of workers) session.post("NodeWorker.sendMessageToWorker", { sessionId, message });
  for (const place of asked) {
    Atomics.wait(states, place, COUNTING, ANSWER_MS);
    Atomics.wait(states, place, WRITING, WRITE_MS);
  }
  session.disconnect();
}

function writeAll() {
  writeOwn();
  writeWorkers([...states.keys()]);
}

/** Writes, then lets the signal do what it would have done. @param {NodeJS.Signals} signal */
function onSignal(signal) {
  writeAll();
  if (process.listenerCount(signal) === 0) process.kill(process.pid, signal);
}

let catchesSignals = false;

/** @param {WebAssembly.Instance} instance */
function watch(instance) {
  const word = /** @type {Word | undefined} */ (instance.exports.__inline_opt_profile);
  if (!word) return;
  const path = join(__dirname, `${randomUUID()}.profile`);
  // A file that stays empty tells of counts that were lost.
  writeFileSync(path, "");
  instances.push({ path, word: new WeakRef(word) });
  held.push({ path, word });
  for (const old of held.splice(0, held.length - MAX_HELD)) write(old.path, old.word);
  announce(COUNTING);
  if (threads.isMainThread && !catchesSignals) {
    catchesSignals = true;
    for (const signal of ["SIGINT", "SIGTERM"]) process.prependOnceListener(signal, onSignal);
  }
}

/** @param {WebAssembly.Instance | WebAssembly.WebAssemblyInstantiatedSource} result */
function watchResult(result) {
  watch("instance" in result ? result.instance : result);
  return result;
}

// There is none under `--jitless`.
if (typeof WebAssembly === "object") {
  WebAssembly.Instance = new Proxy(WebAssembly.Instance, {
    construct: (...call) => watchResult(Reflect.construct(...call)),
  });
  for (const name of /** @type {const} */ (["instantiate", "instantiateStreaming"])) {
    /** @type {ProxyHandler<Function>} */
    const handler = { apply: (...call) => Reflect.apply(...call).then(watchResult) };
    if (name in WebAssembly) Reflect.set(WebAssembly, name, new Proxy(WebAssembly[name], handler));
  }
}

const { terminate } = threads.Worker.prototype;
threads.Worker.prototype.terminate = function (...args) {
  // A worker that has ended has no id.
  if (this.threadId > 0) writeWorkers([placeOf(this.threadId)]);
  return terminate.apply(this, args);
};

Object.defineProperty(globalThis, Symbol.for(KEY), {
  configurable: true,
  value: (/** @type {number[]} */ asked) => asked.includes(placeOf(threads.threadId)) && writeOwn(),
});

// This also runs after `process.exit` and after an uncaught error.
process.on("exit", writeAll);
