// The command's reading and writing.

import { randomUUID } from "node:crypto";
import { readFile, realpath, rename, rm, stat, writeFile, chmod } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { buffer } from "node:stream/consumers";

/** Ends the command with an exit status: 1 if the job failed, 2 for a wrong call. */
export class Failure extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** `-` is stdin. `what` is how the message names it. */
export async function read(path: string, what: string, status: number): Promise<Buffer> {
  try {
    return await (path === "-" ? buffer(process.stdin) : readFile(path));
  } catch (error) {
    throw new Failure(status, `cannot read ${what}: ${(error as Error).message}`);
  }
}

/** The file that a path names, behind any symlinks, whether it exists or not. */
export async function locate(path: string): Promise<string> {
  return realpath(path).catch(() => resolve(path));
}

/** `-` is stdout. A file is written whole or not at all. */
export async function write(path: string, contents: Uint8Array | string): Promise<void> {
  try {
    await (path === "-" || path === "/dev/stdout" ? writeStdout(contents) : replace(await locate(path), contents));
  } catch (error) {
    // The reader has all that it wants, as in `| head`.
    if ((error as NodeJS.ErrnoException).code === "EPIPE") return;
    throw new Failure(1, `cannot write ${path}: ${(error as Error).message}`);
  }
}

function writeStdout(contents: Uint8Array | string): Promise<void> {
  return new Promise((done, fail) => {
    process.stdout.on("error", fail).write(contents, (error) => (error ? fail(error) : done()));
  });
}

async function replace(path: string, contents: Uint8Array | string): Promise<void> {
  const earlier = await stat(path).catch(() => undefined);
  // A rename would destroy a device or a pipe.
  if (earlier && !earlier.isFile()) return writeFile(path, contents);
  const temporary = join(dirname(path), `.inline-opt-${randomUUID()}`);
  try {
    await writeFile(temporary, contents, { flag: "wx", flush: true });
    if (earlier) await chmod(temporary, earlier.mode);
    await rename(temporary, path);
  } finally {
    await rm(temporary, { force: true });
  }
}
