// What `src/host.rs` imports. A call into the engine is synchronous, so one record serves them all.

import { type ErrorKind, OptimizeError } from "./error.ts";
import type { Progress } from "./types.ts";

export const current: { onProgress?: (progress: Progress) => void; panic?: string } = {};

export function progress(stage: string, done: number, total: number): void {
  current.onProgress?.({ stage, done, total });
}

export function panicked(message: string): void {
  current.panic = message;
}

export function failure(kind: ErrorKind, message: string, line?: number): OptimizeError {
  return new OptimizeError(kind, message, line);
}
