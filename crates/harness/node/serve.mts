// What both runners share: the protocol of `src/node.rs`, and a guard against endless loops.

import { createInterface } from "node:readline";
import { Script, createContext } from "node:vm";

export async function serve<Request>(answer: (request: Request) => unknown): Promise<void> {
  for await (const line of createInterface({ input: process.stdin })) {
    console.log(JSON.stringify(answer(JSON.parse(line))));
  }
}

const context = createContext({ job: undefined });
const runJob = new Script("job()");

export function withDeadline<T>(milliseconds: number, job: () => T): T {
  context.job = job;
  return runJob.runInContext(context, { timeout: milliseconds });
}

export function missedDeadline(error: unknown): boolean {
  return (error as { code?: string })?.code === "ERR_SCRIPT_EXECUTION_TIMEOUT";
}
