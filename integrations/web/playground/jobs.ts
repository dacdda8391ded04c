// What the page can ask of a worker.

import { withEngine } from "../package/engine.ts";
import { OptimizeError } from "../package/error.ts";
import { encodeRequest, toJson } from "../package/request.ts";
import type { Progress } from "../package/types.ts";
import type { CallRule, Inline } from "../viewer/call-rule.ts";
import { capitalized } from "../viewer/format.ts";
import { parseView } from "../viewer/view.ts";
import { type Assignment, KEYS } from "./fields.ts";
import type { Check, Job, Settings } from "./state.ts";

const profileOf = (settings: Settings) => settings.profile.trim() || undefined;

/** The recorded profile's name goes along for the messages. */
function request(settings: Settings, pgo?: File): string {
  const set = pgo ? [`pgo=${toJson(pgo.name)}`] : [];
  return encodeRequest({ config: [{ name: "settings", text: settings.text }], profile: profileOf(settings), set });
}

export const jobs = {
  async check(settings: Settings): Promise<Check> {
    try {
      return await withEngine((engine) => {
        const check = JSON.parse(engine.inspectSettings(request(settings))) as Check;
        const words = JSON.parse(engine.readKeys(settings.text, profileOf(settings), toJson(KEYS))) as string[][];
        return { ...check, values: Object.fromEntries(KEYS.map((key, at) => [key, words[at]])) };
      });
    } catch (error) {
      if (!(error instanceof OptimizeError) || error.kind !== "settings") throw error;
      // The page has fields where the command has files and flags.
      const message = error.message.replace(/^settings:(?=\d)/, "Line ").replace(/^--profile/, "Cargo profile");
      return { mistake: { message: capitalized(message), line: error.line } };
    }
  },

  async steer({ settings, rule }: { settings: Settings; rule: CallRule }) {
    const json = await withEngine((engine) => engine.steer(settings.text, profileOf(settings), toJson(rule)));
    return JSON.parse(json) as { text: string; previous: Inline | null };
  },

  assign: ({ settings, assignment }: { settings: Settings; assignment: Assignment }) =>
    withEngine((engine) => engine.writeKey(settings.text, profileOf(settings), toJson(assignment))),

  functionText: ({ wasm, index }: { wasm: Uint8Array; index: number }) =>
    withEngine((engine) => engine.functionText(wasm, index)),

  async optimize(job: Job, onProgress: (progress: Progress) => void) {
    const [input, pgo] = [await bytesOf(job.module), job.pgo && (await bytesOf(job.pgo))];
    const [output, json, limits] = await withEngine((engine) => {
      const run = engine.optimize(input, request(job.settings, job.pgo), pgo, true);
      onProgress({ stage: "reporting", done: 0, total: 0 });
      return [run.wasm() as Uint8Array<ArrayBuffer>, run.view(job.module.name, input), run.limits()] as const;
    }, onProgress);
    const gzip = await withEngine((engine): [number, number] => [engine.gzipSize(input), engine.gzipSize(output)]);
    return { view: parseView(json), gzip, limits, before: input, after: output };
  },

  /** At the highest quality, as in the native reports. The compressor is fetched only now. */
  async brotliSize(bytes: Uint8Array): Promise<number> {
    const brotli = await (await import("brotli-wasm")).default;
    return brotli.compress(bytes).length;
  },
};

async function bytesOf(file: File): Promise<Uint8Array<ArrayBuffer>> {
  try {
    return new Uint8Array(await file.arrayBuffer());
  } catch {
    throw new Error(`Cannot read ${file.name}. If it has changed, choose it again.`);
  }
}
