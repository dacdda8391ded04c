// The text for a value that crosses a module's boundary. It holds no tab or line break, and making
// it runs none of the program's code.

const { createHash } = require("node:crypto");
const { isNativeError, isProxy } = require("node:util").types;

const SHOWN_CHARACTERS = 80;
/** More results than a function is likely to have. */
const MAX_RESULTS = 16;

/** @param {string | Buffer} data */
const digest = (data) => createHash("sha256").update(data).digest("hex").slice(0, 16);

/** @param {string | Buffer} data */
function showText(data) {
  const start = typeof data === "string" ? data.slice(0, SHOWN_CHARACTERS) : data.toString("latin1", 0, SHOWN_CHARACTERS);
  const rest = data.length > SHOWN_CHARACTERS ? `... (${data.length} long, hash ${digest(data)})` : "";
  return JSON.stringify(start) + rest;
}

/** @param {unknown} value */
function show(value) {
  switch (typeof value) {
    case "string":
      return showText(value);
    case "object":
    case "function":
    case "symbol":
      return value === null ? "null" : typeof value;
    default:
      return Object.is(value, -0) ? "-0" : String(value);
  }
}

/** Each after a tab. @param {unknown[]} values */
function showAll(values) {
  let text = "";
  for (const value of values) text += `\t${show(value)}`;
  return text;
}

/** Several results come as an array. @param {unknown} result */
function showResult(result) {
  if (result === undefined) return "";
  const isList = typeof result === "object" && !isProxy(result) && Array.isArray(result);
  return showAll(isList && result.length <= MAX_RESULTS ? result : [result]);
}

/** @param {unknown} thrown */
function showThrown(thrown) {
  if (!isNativeError(thrown)) return show(thrown);
  // Later lines may be a stack trace.
  const [message] = String(thrown.message).split("\n");
  if (message === "Maximum call stack size exceeded") return "out of stack";
  // V8 has two wordings for what the specification calls one trap.
  return showText(message.replace("remainder by zero", "divide by zero"));
}

/**
 * The bytes that WASI's `fd_write` or `fd_pwrite` is given.
 * @param {number[]} args @param {ArrayBufferLike} buffer
 */
function showWritten([, list, count], buffer) {
  const memory = Buffer.from(buffer);
  const parts = [];
  for (let at = list >>> 0; parts.length < count && at + 8 <= memory.length; at += 8) {
    const start = memory.readUInt32LE(at);
    parts.push(memory.subarray(start, start + memory.readUInt32LE(at + 4)));
  }
  return showText(Buffer.concat(parts));
}

module.exports = { digest, showAll, showResult, showThrown, showWritten };
