// `node serve.ts DIR PORT`: serves a folder to this machine only.

import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { type RequestListener, type Server, createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { extname, join } from "node:path";

const TYPES: Record<string, string> = {
  ".css": "text/css",
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript",
  ".wasm": "application/wasm",
};

export function filesIn(dir: string): RequestListener {
  return async (request, response) => {
    try {
      // Parsing takes out each `..`, and nothing is decoded afterwards.
      const path = new URL(request.url ?? "/", "http://localhost").pathname.replace(/\/$/, "/index.html");
      const contents = await readFile(join(dir, path));
      response.writeHead(200, { "content-type": TYPES[extname(path)] ?? "application/octet-stream" }).end(contents);
    } catch {
      response.writeHead(404).end("not found");
    }
  };
}

export async function serve(listener: RequestListener, port: number): Promise<{ server: Server; url: string }> {
  const server = createServer(listener);
  await once(server.listen(port, "127.0.0.1"), "listening");
  return { server, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/` };
}

if (import.meta.main) {
  try {
    const { url } = await serve(filesIn(process.argv[2]), Number(process.argv[3]));
    console.log(`The playground is at ${url} until Ctrl-C.`);
  } catch (error) {
    console.error(`error: ${(error as Error).message}; choose another port with --port`);
    process.exitCode = 1;
  }
}
