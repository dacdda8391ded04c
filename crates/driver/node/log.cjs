// A file of lines that is written in batches, yet is whole whenever its thread is idle.

const { appendFileSync } = require("node:fs");

/** The first lines are written at once, so that a short run that hangs or is killed leaves all. */
const UNBUFFERED_LINES = 200;
const BUFFER_CHARACTERS = 1 << 16;

/** @type {Set<Log>} */
const unsaved = new Set();
const resolved = Promise.resolve();
let isExiting = false;

class Log {
  #path;
  #lines = 0;
  #buffer = "";

  /** @param {string} path */
  constructor(path) {
    this.#path = path;
    this.save();
  }

  /** @param {string} line */
  add(line) {
    this.#buffer += `${line}\n`;
    if (this.#lines++ < UNBUFFERED_LINES || this.#buffer.length > BUFFER_CHARACTERS || isExiting) {
      this.save();
    } else if (!unsaved.has(this)) {
      if (unsaved.size === 0) resolved.then(saveAll);
      unsaved.add(this);
    }
  }

  save() {
    appendFileSync(this.#path, this.#buffer);
    this.#buffer = "";
  }
}

function saveAll() {
  for (const log of unsaved) log.save();
  unsaved.clear();
}

process.on("exit", () => {
  isExiting = true;
  saveAll();
});

module.exports = { Log };
