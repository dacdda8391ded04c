// What `race.mts` does, for JavaScriptCore's shell, which has functions of its own in place of Node's.

/**
 * @typedef {object} Shell
 * @property {() => string} readline Empty at the end of the input.
 * @property {(path: string, mode: "binary") => Uint8Array<ArrayBuffer>} readFile
 * @property {(line: string) => void} print
 * @property {() => number} preciseTime In seconds.
 */
const shell = /** @type {Shell} */ (/** @type {unknown} */ (globalThis));

/** @type {Map<string, WebAssembly.Module>} */
const modules = new Map();

for (let line = shell.readline(); line; line = shell.readline()) {
  const { path, seed } = JSON.parse(line);
  const compiled = modules.get(path) ?? new WebAssembly.Module(shell.readFile(path, "binary"));
  modules.set(path, compiled);
  const run = /** @type {(seed: number) => number} */ (new WebAssembly.Instance(compiled).exports.run);
  const start = shell.preciseTime();
  const checksum = run(seed) >>> 0;
  shell.print(JSON.stringify({ seconds: shell.preciseTime() - start, checksum }));
}
