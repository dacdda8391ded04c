// What `src/verify/command.rs` asks of one run.

const { readFileSync } = require("node:fs");
const { join } = require("node:path");

/**
 * @typedef {object} Plan
 * @property {{ path: string, size: number }[]} known The modules to replace.
 * @property {string} module What replaces them.
 * @property {string} mark The name of a custom section in that, and the start of each added export's.
 * @property {string} run The folder for what this run writes.
 * @property {string} tapes The folder for what all runs share.
 * @property {"record" | "play" | "off"} replay
 * @property {string} seed
 */

/** @type {Plan} */
const plan = JSON.parse(readFileSync(join(__dirname, "plan.json"), "utf8"));

module.exports = { plan };
