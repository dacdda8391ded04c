// What the page can ask of a worker.

import { withEngine } from "../package/engine.ts";
import { encodeRequest, toJson } from "../package/request.ts";
import type { Progress } from "../package/types.ts";
import type { CallRule } from "../viewer/call-detail.ts";
import { parseView } from "../viewer/view.ts";

export interface Settings {
  text: string;
  profile?: string;
}

const request = ({ text, profile }: Settings) => encodeRequest({ config: [{ name: "settings", text }], profile });

export const jobs = {
  check: (settings: Settings) => withEngine((engine) => engine.checkSettings(request(settings))),

  addRule: ({ settings, rule }: { settings: Settings; rule: CallRule }) =>
    withEngine((engine) => engine.addRule(settings.text, settings.profile, toJson(rule))),

  functionText: ({ wasm, names, index }: { wasm: Uint8Array; names: string[]; index: number }) =>
    withEngine((engine) => engine.functionText(wasm, toJson(names), index)),

  async optimize(job: { file: File; settings: Settings; pgo?: File }, onProgress: (progress: Progress) => void) {
    const [input, pgo] = [await bytesOf(job.file), job.pgo && (await bytesOf(job.pgo))];
    const [output, json] = await withEngine((engine) => {
      const run = engine.optimize(input, request(job.settings), pgo, true);
      onProgress({ stage: "reporting", done: 0, total: 0 });
      return [run.wasm() as Uint8Array<ArrayBuffer>, run.view(job.file.name)] as const;
    }, onProgress);
    const view = parseView(json);
    view.gzipped = [await gzippedSize(input), await gzippedSize(output)];
    return { view, before: input, after: output };
  },
};

async function bytesOf(file: File): Promise<Uint8Array<ArrayBuffer>> {
  try {
    return new Uint8Array(await file.arrayBuffer());
  } catch {
    throw new Error(`cannot read ${file.name}; if it has changed, choose it again`);
  }
}

async function gzippedSize(bytes: Uint8Array<ArrayBuffer>): Promise<number> {
  const packed = new Blob([bytes]).stream().pipeThrough(new CompressionStream("gzip"));
  return (await new Response(packed).arrayBuffer()).byteLength;
}
