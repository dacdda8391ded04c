// Does each job that `client.ts` sends.

import { OptimizeError } from "../package/error.ts";
import type { Progress } from "../package/types.ts";
import type { Answer, Question } from "./client.ts";
import { jobs } from "./jobs.ts";

const PROGRESS_INTERVAL_MS = 80;

addEventListener("message", async ({ data: { id, job, argument } }: MessageEvent<Question>) => {
  const answer = (message: Answer, transfer: ArrayBuffer[] = []) => postMessage(message, { transfer });
  let shownAt = -Infinity;
  const onProgress = (progress: Progress) => {
    if (progress.total > 0 && performance.now() - shownAt < PROGRESS_INTERVAL_MS) return;
    shownAt = performance.now();
    answer({ id, progress });
  };
  try {
    const result = await jobs[job](argument as never, onProgress);
    answer({ id, result }, buffersIn(result));
  } catch (error) {
    const kind = error instanceof OptimizeError ? error.kind : undefined;
    answer({ id, error: { kind, message: (error as Error).message } });
  }
});

function buffersIn(value: unknown): ArrayBuffer[] {
  if (ArrayBuffer.isView(value)) return [value.buffer as ArrayBuffer];
  return typeof value === "object" && value && !Array.isArray(value) ? Object.values(value).flatMap(buffersIn) : [];
}
