// The command's reading and writing.

import { randomUUID } from "node:crypto";
import { createReadStream } from "node:fs";
import { chmod, readlink, realpath, rename, rm, stat, writeFile } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, sep } from "node:path";

/** Ends the command with an exit status: 1 if the job failed, 2 for a wrong call. */
export class Failure extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** A kind of input: its limit, the bytes that it starts with, and the exit status if it can't be read. */
export interface Kind {
  maxBytes: number;
  magic: string;
  status: number;
}

export const MODULE: Kind = { maxBytes: 2 ** 30, magic: "\0asm", status: 1 };
export const PROFILE: Kind = { maxBytes: 2 ** 28, magic: "\0iop", status: 2 };
export const SETTINGS: Kind = { maxBytes: 2 ** 22, magic: "", status: 2 };

export function startsAs({ magic }: Kind, head: Buffer): boolean {
  return magic.startsWith(head.toString("latin1", 0, magic.length));
}

/** `-` is stdin. `what` is how the message names it. */
export async function read(path: string, what: string, kind: Kind): Promise<Buffer> {
  const bytes = await readAtMost(path, kind).catch((error: Error) => {
    throw new Failure(kind.status, `cannot read ${what}: ${error.message}`);
  });
  if (bytes) return bytes;
  const cause = `it is past a limit: it is larger than ${kind.maxBytes} bytes`;
  throw new Failure(kind === SETTINGS ? 2 : 1, `cannot read ${what}: ${cause}`);
}

async function readAtMost(path: string, kind: Kind): Promise<Buffer | undefined> {
  if (path !== "-" && (await stat(path)).size > kind.maxBytes) return undefined;
  const stream: AsyncIterable<Buffer> = path === "-" ? process.stdin : createReadStream(path);
  const chunks = [];
  let length = 0;
  for await (const chunk of stream) {
    chunks.push(chunk);
    length += chunk.length;
    if (length > kind.maxBytes) return undefined;
    // The engine says what is wrong with such a start, and the rest may be endless.
    if (!startsAs(kind, chunks[0])) break;
  }
  return Buffer.concat(chunks);
}

/** The file that a path names, behind any symlinks, whether it exists or not. */
export async function locate(path: string): Promise<string> {
  try {
    return await realpath(path);
  } catch (error) {
    // A cycle of links has another code.
    if ((error as NodeJS.ErrnoException).code !== "ENOENT") return path;
    const folder = await realpath(dirname(path)).catch(() => undefined);
    if (folder === undefined) return path;
    const target = await readlink(path).catch(() => undefined);
    if (target === undefined) return join(folder, basename(path));
    // Not `join`, which would cancel a `..` against a link.
    return locate(isAbsolute(target) ? target : folder + sep + target);
  }
}

export const isStdout = (path: string) => path === "-" || path === "/dev/stdout";

/** `-` is stdout. A file is written whole or not at all. */
export async function write(path: string, contents: Uint8Array | string): Promise<void> {
  try {
    await (isStdout(path) ? writeStdout(contents) : replace(path, contents));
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

async function replace(given: string, contents: Uint8Array | string): Promise<void> {
  const earlier = await stat(given).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== "ENOENT") throw error;
  });
  // A rename would destroy a device or a pipe.
  if (earlier && !earlier.isFile()) return writeFile(given, contents);
  const path = await locate(given);
  const temporary = join(dirname(path), `.inline-opt-${randomUUID()}`);
  try {
    await writeFile(temporary, contents, { flag: "wx", flush: true });
    if (earlier) await chmod(temporary, earlier.mode);
    await rename(temporary, path);
  } finally {
    await rm(temporary, { force: true });
  }
}
