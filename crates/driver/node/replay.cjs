// Gives a module the same times and random numbers in each run of `inline-opt verify`. One hash
// map with another seed would change the order of calls, and every address on the heap.
//
// The first run writes what an instance's imports read to a tape, and the others read that.

const crypto = require("node:crypto");
const { existsSync, readFileSync, writeFileSync } = require("node:fs");
const { join } = require("node:path");
const { Log } = require("./log.cjs");
const { plan } = require("./plan.cjs");
const { aroundCalls, aroundNew } = require("./realms.cjs");

/** Past this, an instance gets the real values. */
const MAX_TAPE_CHARACTERS = 32 << 20;

/** @type {Map<string, number>} */
const claims = new Map();

/**
 * A name that no other thread or process of this run has, and that the same one gets in each run
 * if they come in the same order.
 * @param {string} key
 */
function claim(key) {
  const stem = crypto.createHash("sha256").update(key).digest("hex").slice(0, 32);
  for (let number = claims.get(stem) ?? 0; ; number++) {
    try {
      writeFileSync(join(plan.run, `${stem}-${number}.claim`), "", { flag: "wx" });
      claims.set(stem, number + 1);
      return `${stem}-${number}`;
    } catch (error) {
      if (/** @type {NodeJS.ErrnoException} */ (error).code !== "EEXIST") throw error;
    }
  }
}

class Tape {
  /** @type {InstanceType<typeof Log> | undefined} */
  #log;
  #room = MAX_TAPE_CHARACTERS;
  /** What is yet to be replayed, last first. @type {string[]} */
  #rest = [];

  /** @param {string} key Tells the instance from most others. */
  constructor(key) {
    const path = join(plan.tapes, claim(key));
    if (plan.replay === "record") this.#log = new Log(path);
    else if (existsSync(path)) this.#rest = readFileSync(path, "latin1").split("\n").slice(0, -1).reverse();
  }

  /** What `source` gave at this point of the first run. @param {string} source @param {string} real */
  take(source, real) {
    const head = `${source} `;
    this.#room -= head.length + real.length;
    if (this.#room > 0) this.#log?.add(head + real);
    const line = this.#rest.pop();
    if (line?.startsWith(head)) return line.slice(head.length);
    // This run has gone another way, so the rest fits no better.
    this.#rest = [];
    return real;
  }
}

/**
 * `tape` gives that of the instance whose import is running. Outside imports, all is real.
 * @type {{ tape?: () => Tape }}
 */
const current = {};

/** @param {string} source @param {string} real */
const take = (source, real) => (plan.replay === "off" ? undefined : current.tape?.().take(source, real)) ?? real;
/** @param {string} source @param {number} real */
const number = (source, real) => (current.tape ? Number(take(source, String(real))) : real);

/** Overwrites `filled`, which is a buffer or a view. @param {string} source @param {any} filled */
function bytes(source, filled) {
  if (!current.tape) return filled;
  const view = Buffer.from(filled.buffer ?? filled, filled.byteOffset ?? 0, filled.byteLength);
  view.write(take(`${source}:${view.length}`, view.toString("base64")), "base64");
  return filled;
}

/** A `Math.random` that is the same in each run: the generator sfc32. @param {string} key */
function seededRandom(key) {
  const seed = crypto.createHash("sha256").update(plan.seed + claim(key)).digest();
  let [a, b, c, count] = [0, 4, 8, 12].map((at) => seed.readInt32LE(at));
  function next() {
    const result = (a + b + count) | 0;
    [a, b, c, count] = [b ^ (b >>> 9), (c + (c << 3)) | 0, (((c << 21) | (c >>> 11)) + result) | 0, (count + 1) | 0];
    return result >>> 0;
  }
  return () => ((next() >>> 5) * 2 ** 26 + (next() >>> 6)) / 2 ** 53;
}

/** @param {import("./realms.cjs").Realm} realm */
function prepare(realm) {
  if (plan.replay === "off") return;
  // Glue and tests call this outside imports too, for names and inputs.
  /** @type {(() => number) | undefined} */
  let random;
  aroundCalls(realm.Math, "random", () => number("random", (random ??= seededRandom(String(process.argv)))()));
  aroundCalls(realm.Date, "now", (now) => number("date", now()));
  const now = realm.Date?.now;
  aroundNew(realm, "Date", (create, args) => (current.tape && args.length === 0 ? create(now()) : create(...args)));
  if (realm === globalThis) prepareNode();
}

/** Contexts share these with the main realm, if they have them. */
function prepareNode() {
  // It starts at zero in each process, so after the tape's end it must not go back.
  let lead = 0;
  aroundCalls(Object.getPrototypeOf(performance), "now", (now) => {
    const real = now();
    if (!current.tape) return real;
    const given = number("performance", real + lead);
    lead = Math.max(0, given - real);
    return given;
  });
  aroundCalls(process.hrtime, "bigint", (now) => (current.tape ? BigInt(take("bigint", String(now()))) : now()));
  aroundCalls(process, "hrtime", (now, args) => {
    const real = now(...args);
    return current.tape ? take("hrtime", String(real)).split(",").map(Number) : real;
  });
  /** @type {import("./realms.cjs").Around} */
  const fill = (fill, args) => bytes("bytes", fill(...args));
  aroundCalls(Object.getPrototypeOf(crypto.webcrypto), "getRandomValues", fill);
  aroundCalls(crypto, "randomFillSync", (fill, args) => {
    const [filled, offset = 0, size] = args;
    fill(...args);
    const unit = filled.BYTES_PER_ELEMENT ?? 1;
    const [start, length] = [offset * unit, size === undefined ? filled.byteLength - offset * unit : size * unit];
    bytes("bytes", new Uint8Array(filled.buffer ?? filled, (filled.byteOffset ?? 0) + start, length));
    return filled;
  });
  aroundCalls(crypto, "randomInt", (make, args) => {
    return typeof args.at(-1) === "function" ? make(...args) : number(`integer:${args}`, make(...args));
  });
  for (const owner of [crypto, Object.getPrototypeOf(crypto.webcrypto)]) {
    aroundCalls(owner, "randomUUID", (make, args) => take("uuid", make(...args)));
  }
  aroundCalls(crypto, "randomBytes", (make, args) => (args.length === 1 ? fill(make, args, undefined) : make(...args)));
}

/**
 * Node's WASI is native code, which no hook above reaches. Call this after a call that succeeded.
 * @param {string} name @param {number[]} args @param {ArrayBufferLike} memory
 */
function afterWasi(name, args, memory) {
  if (name === "clock_time_get") bytes(name, new Uint8Array(memory, args[2] >>> 0, 8));
  if (name === "random_get") bytes(name, new Uint8Array(memory, args[0] >>> 0, args[1] >>> 0));
}

module.exports = { Tape, current, prepare, afterWasi };
