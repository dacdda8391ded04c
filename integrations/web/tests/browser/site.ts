// Serves a folder for one test, with a network that the test can slow down or break.

import { basename } from "node:path";
import type { TestContext } from "node:test";

import { filesIn, serve } from "../../scripts/serve.ts";

/** Each site has a port of its own, and so its own storage in the browser. */
export async function host(t: TestContext, dir: string) {
  const files = filesIn(dir);
  const held = new Map<string, Promise<void>>();
  const missing = new Set<string>();
  const { server, url } = await serve(async (request, response) => {
    const name = basename(request.url ?? "");
    await held.get(name);
    if (missing.has(name)) response.writeHead(503).end();
    else files(request, response);
  }, 0);
  t.after(() => server.close().closeAllConnections());

  /** Keeps back the answers for a file, until the returned function is called. */
  const hold = (name: string) => {
    const { promise, resolve } = Promise.withResolvers<void>();
    held.set(name, promise);
    return resolve;
  };
  return { url, hold, missing };
}
