// The page's end of a worker.

import { type ErrorKind, OptimizeError } from "../package/error.ts";
import type { Progress } from "../package/types.ts";
import type { jobs } from "./jobs.ts";

type Jobs = typeof jobs;

export interface Question {
  id: number;
  job: keyof Jobs;
  argument: unknown;
}

export interface Answer {
  id: number;
  progress?: Progress;
  result?: unknown;
  error?: { kind?: ErrorKind; message: string };
}

interface Waiting {
  resolve: (result: never) => void;
  reject: (error: Error) => void;
  onProgress?: (progress: Progress) => void;
}

export class Cancelled extends Error {}

export class Client {
  #worker?: Worker;
  readonly #waiting = new Map<number, Waiting>();
  #asked = 0;

  ask<Job extends keyof Jobs>(
    job: Job,
    argument: Parameters<Jobs[Job]>[0],
    onProgress?: (progress: Progress) => void,
  ): Promise<Awaited<ReturnType<Jobs[Job]>>> {
    return new Promise((resolve, reject) => {
      const id = this.#asked++;
      this.#waiting.set(id, { resolve, reject, onProgress });
      this.#worker ??= this.#start();
      this.#worker.postMessage({ id, job, argument } satisfies Question, []);
    });
  }

  /** A running job never yields, so its worker is ended. The next job starts another. */
  cancel(reason: Error = new Cancelled()): void {
    if (this.#waiting.size === 0) return;
    this.#worker?.terminate();
    this.#worker = undefined;
    for (const { reject } of this.#waiting.values()) reject(reason);
    this.#waiting.clear();
  }

  #start(): Worker {
    const worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
    worker.addEventListener("error", () =>
      this.cancel(new Error("The optimizer did not start. Check the connection, and try again.")),
    );
    worker.addEventListener("message", ({ data: { id, progress, result, error } }: MessageEvent<Answer>) => {
      const waiting = this.#waiting.get(id);
      if (progress) return waiting?.onProgress?.(progress);
      this.#waiting.delete(id);
      if (error) waiting?.reject(error.kind ? new OptimizeError(error.kind, error.message) : new Error(error.message));
      else waiting?.resolve(result as never);
    });
    return worker;
  }
}
