// Runs a WASI preview 1 command for `record` and `verify`: `node wasi.cjs MODULE ARGS...`.

const { readFileSync } = require("node:fs");
const { WASI } = require("node:wasi");

const args = process.argv.slice(2);
const wasi = new WASI({
  version: "preview1",
  args,
  env: process.env,
  preopens: { ".": "." },
  returnOnExit: true,
});
const command = new WebAssembly.Module(readFileSync(args[0]));
const instance = new WebAssembly.Instance(command, { wasi_snapshot_preview1: wasi.wasiImport });
// The command never yields, so a listener would only keep Ctrl-C from ending it.
process.removeAllListeners("SIGINT").removeAllListeners("SIGTERM");
process.exitCode = wasi.start(instance);
