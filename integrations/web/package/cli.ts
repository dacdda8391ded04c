#!/usr/bin/env node
// `npx inline-opt IN -o OUT`

import { sep } from "node:path";
import { parseArgs } from "node:util";
import { setFlagsFromString } from "node:v8";

import { checkClashes } from "./clashes.ts";
import { withEngine } from "./engine.ts";
import { OptimizeError } from "./error.ts";
import { Failure, MODULE, PROFILE, SETTINGS, read, write } from "./files.ts";
import { checkLimits } from "./limits.ts";
import { printable } from "./printable.ts";
import { encodeRequest } from "./request.ts";
import type { Options, Report } from "./types.ts";

/** Filled in by the build. */
declare const VERSION: string;

const HELP = `Usage: inline-opt IN -o OUT [OPTIONS]

  IN                   A binary module; \`-\` reads stdin
  -o, --output OUT     Where to write the optimized module; may be IN; \`-\` writes stdout
      --report FILE    List every decision in FILE, which ends in .json
      --deny-warnings  Fail, and write no module, if there is a warning
  -q, --quiet          Print only warnings and errors
  -h, --help
  -V, --version

Settings:
      --preset NAME    What to aim for: size, balanced (the default) or speed
      --config FILE    Read settings from an inline.toml or a Cargo.toml (repeatable; later wins)
      --profile NAME   Use this cargo profile's table of settings
      --set KEY=VALUE  Set one key; VALUE is TOML or a bare word (repeatable; beats every file)
      --pgo FILE       Optimize for the runs in this profile

The other commands, such as \`explain\`, are in the native inline-opt.`;

const FLAGS = {
  output: { type: "string", short: "o" },
  report: { type: "string" },
  "deny-warnings": { type: "boolean" },
  quiet: { type: "boolean", short: "q" },
  help: { type: "boolean", short: "h" },
  version: { type: "boolean", short: "V" },
  preset: { type: "string" },
  config: { type: "string", multiple: true },
  profile: { type: "string" },
  set: { type: "string", multiple: true },
  pgo: { type: "string" },
  // Taken so that a native command line works. There is one thread.
  threads: { type: "string" },
} as const;

type Flags = ReturnType<typeof parseFlags>["values"];

function parseFlags() {
  try {
    return parseArgs({ options: FLAGS, allowPositionals: true });
  } catch (error) {
    throw new Failure(2, `${(error as Error).message}; see --help`);
  }
}

async function main(): Promise<void> {
  const { values: flags, positionals } = parseFlags();
  if (flags.help) return console.log(HELP);
  if (flags.version) return console.log(`inline-opt ${VERSION}`);
  const [input, output] = [positionals[0], flags.output];
  if (positionals.length !== 1 || output === undefined) {
    throw new Failure(2, "expected `inline-opt IN -o OUT`; see --help");
  }
  checkNames(input, output, flags.report);

  const request = encodeRequest(await readSettings(flags));
  const pgoPath = await withEngine((engine) => engine.checkSettings(request));
  await checkClashes({ input, output, config: flags.config, pgo: pgoPath, report: flags.report });
  const pgo = pgoPath === undefined ? undefined : await read(pgoPath, `the profile ${pgoPath}`, PROFILE);
  const name = input === "-" ? "<stdin>" : input;
  const bytes = await read(input, name, MODULE);
  const [wasm, json, gzipped, excess] = await withEngine((engine) => {
    const run = engine.optimize(bytes, request, pgo, flags.report !== undefined);
    const result = run.wasm();
    const size = flags.quiet ? 0 : engine.gzipSize(result);
    return [result, run.report(name), size, checkLimits(result, run.limits(), engine.gzipSize)] as const;
  }).catch((error: unknown) => {
    if (error instanceof OptimizeError) error.message = `${name}: ${error.message}`;
    throw error;
  });

  const report = JSON.parse(json) as Report;
  for (const warning of report.warnings) warn(`${name}: ${warning}`);
  if (flags.report !== undefined) await write(flags.report, json);
  if (flags["deny-warnings"] && hasWarned) {
    throw new Failure(1, `${output} was not written, as \`--deny-warnings\` asks`);
  }
  await write(output, wasm);
  if (!flags.quiet) {
    say(summary(output === "-" ? "<stdout>" : output, bytes.length, wasm.length, gzipped, report));
    say(`  shadow stack: ${report.shadow_stack.text}`);
  }
  if (excess.length > 0) throw new Failure(1, excess.join("; "));
}

function checkNames(input: string, output: string, report?: string): void {
  const refuse = (message: string) => {
    throw new Failure(2, message);
  };
  if (input.endsWith(".wat")) refuse(`${input}: the npm package takes binary modules only`);
  if (output.endsWith(".wat")) refuse(`the output is binary, and ${output} names a text file; end its name in .wasm`);
  if (output === "-" && process.stdout.isTTY) {
    refuse("the output is binary, and <stdout> is a terminal; redirect it, or give `-o FILE`");
  }
  if (report === undefined) return;
  if (!/\.json$/i.test(report)) refuse(`--report ${report}: the npm package writes only .json reports`);
}

async function readSettings({ config = [], preset, profile, pgo, set = [] }: Flags): Promise<Options> {
  if (profile !== undefined && config.length === 0) {
    warn(`\`--profile ${profile}\` has no effect without \`--config FILE\``);
  }
  const readFile = async (path: string) => ({
    // The engine finds `pgo` from this name, and knows only the one separator.
    name: path.replaceAll(sep, "/"),
    text: String(await read(path, `settings from ${path}`, SETTINGS)),
  });
  return {
    config: await Promise.all(config.map(readFile)),
    preset: preset as Options["preset"],
    profile,
    set: pgo === undefined ? set : [`pgo=${JSON.stringify(pgo)}`, ...set],
  };
}

function summary(name: string, before: number, after: number, gzipped: number, { calls_inlined: calls }: Report): string {
  const count = (number: number) => number.toLocaleString("en-US");
  const change = (100 * after) / before - 100;
  return (
    `${name}: ${count(before)} -> ${count(after)} bytes (${change < 0 ? "" : "+"}${change.toFixed(1)}%), ` +
    `${count(gzipped)} with gzip; ` +
    `${count(calls)} ${calls === 1 ? "call" : "calls"} inlined in ${process.uptime().toFixed(2)} s`
  );
}

let hasWarned = false;

function warn(message: string): void {
  hasWarned = true;
  say(`warning: ${message}`);
}

function say(line: string): void {
  console.error(printable(line));
}

// By default V8 recompiles so much of the optimizer that one run spends most of its CPU time on that.
setFlagsFromString("--wasm-tiering-budget=2000000000");

try {
  await main();
} catch (error) {
  if (!(error instanceof Failure || error instanceof OptimizeError)) throw error;
  say(`error: ${error.message}`);
  process.exitCode = error instanceof Failure ? error.status : error.kind === "settings" ? 2 : 1;
}
