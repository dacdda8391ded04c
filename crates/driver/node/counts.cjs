// Saves what an instance has counted, however its thread ends.

const { renameSync, writeFileSync } = require("node:fs");
const threads = require("node:worker_threads");

/** @typedef {(source: any) => BigInt64Array} Read */

const KEY = "inline-opt counts";
/** Older instances are written at once and let go, so that a program can make any number. */
const MAX_HELD = 100;
/** How long a worker may take to start writing, and then to finish. */
const ANSWER_MS = 5_000;
const WRITE_MS = 120_000;

/** @type {{ path: string, source: WeakRef<object>, read: Read }[]} */
const instances = [];
/** @type {{ path: string, source: object, read: Read }[]} */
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

/** @param {string} path @param {BigInt64Array} words */
function write(path, words) {
  try {
    writeFileSync(`${path}.part`, words);
    renameSync(`${path}.part`, path);
  } catch (error) {
    console.error(`warning: inline-opt cannot save an instance's counts: ${error}`);
  }
}

function writeOwn() {
  announce(WRITING);
  for (const { path, source, read } of instances) {
    const alive = source.deref();
    if (alive) write(path, read(alive));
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

/**
 * @param {string} path
 * @param {object} source What lives as long as the instance does.
 * @param {Read} read Gives the counts, from `source`.
 */
function saveAtEnd(path, source, read) {
  // A file that stays empty tells of counts that were lost.
  writeFileSync(path, "");
  instances.push({ path, source: new WeakRef(source), read });
  held.push({ path, source, read });
  for (const old of held.splice(0, held.length - MAX_HELD)) write(old.path, old.read(old.source));
  announce(COUNTING);
  if (threads.isMainThread && !catchesSignals) {
    catchesSignals = true;
    for (const signal of ["SIGINT", "SIGTERM"]) process.prependOnceListener(signal, onSignal);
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

module.exports = { saveAtEnd };
