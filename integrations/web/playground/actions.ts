// What a user can do, and the work that follows.

import { OptimizeError } from "../package/error.ts";
import type { CallRule } from "../viewer/call-rule.ts";
import { capitalized } from "../viewer/format.ts";
import type { TextSource } from "../viewer/view.ts";
import { Cancelled, Client } from "./client.ts";
import type { Assignment } from "./fields.ts";
import type { Activity, Check, Job, Result, Settings, Store } from "./state.ts";

const CHECK_DELAY_MS = 250;

export class Actions {
  readonly #store: Store;
  // Three workers, so that checks and listings go on during a run, and no run waits for brotli.
  readonly #runner = new Client();
  readonly #helper = new Client();
  readonly #compressor = new Client();
  #checkTimer?: ReturnType<typeof setTimeout>;

  constructor(store: Store) {
    this.#store = store;
  }

  edit(change: Partial<Settings>): void {
    this.#store.update({ settings: { ...this.#store.state.settings, ...change } });
    // What was said of the last run no longer holds.
    if (this.#store.state.activity.kind !== "busy") this.dismiss();
    clearTimeout(this.#checkTimer);
    this.#checkTimer = setTimeout(() => this.checkQuietly(), CHECK_DELAY_MS);
  }

  /** Not a task of the page: a click on Optimize, which ends the typing in a field, must not cancel it. */
  async assign(assignment: Assignment): Promise<void> {
    const { settings } = this.#store.state;
    try {
      const text = await this.#helper.ask("assign", { settings, assignment });
      if (settings !== this.#store.state.settings) return await this.assign(assignment);
      this.edit({ text });
      if (this.#store.state.module) this.optimize();
    } catch (error) {
      // A new value has the form drawn again, as the text has it.
      this.#store.update({ check: { ...this.#store.state.check } });
      this.#become({ kind: "failed", message: explain(error as Error) });
    }
  }

  /** If the optimizer can't be loaded, the next run says so. */
  checkQuietly(): void {
    this.#check(this.#store.state.settings).catch(() => {});
  }

  choosePgo(pgo: File | undefined): void {
    this.#store.update({ pgo });
    if (this.#store.state.module) this.optimize();
  }

  open(module: File): void {
    this.#store.update({ module });
    this.optimize();
  }

  openExample(name: string): void {
    void this.#begin(`loading ${name}`, async (signal) => {
      const fetched = fetch(`examples/${name}`, { signal }).then((response) =>
        response.ok ? response.blob() : undefined,
      );
      const contents = await fetched.catch(() => undefined);
      if (!contents) throw new Error(`The example ${name} did not load. Check the connection, and try again.`);
      signal.throwIfAborted();
      this.open(new File([contents], name));
    });
  }

  optimize(): void {
    const { module, settings, pgo } = this.#store.state;
    if (!module) return this.#become({ kind: "failed", message: "Choose a module or an example first." });
    void this.#begin("starting", (signal) => this.#run({ module, settings, pgo }, signal));
  }

  cancel(): void {
    this.#become({ kind: "idle", note: "Cancelled." });
  }

  dismiss(): void {
    this.#become({ kind: "idle", note: "" });
  }

  /** The call is one of the result's, so that is the module to optimize. */
  steer(rule: CallRule): void {
    const module = this.#store.state.result?.job.module;
    void this.#begin("writing the rule", async (signal) => {
      const { before, after, previous } = await this.#rewrite(rule, signal);
      const click = {
        label: rule.inline === "always" ? "Force" : "Forbid",
        before,
        after,
        reverse: { ...rule, inline: previous },
      };
      const { clicks, settings } = this.#store.state;
      this.#store.update({
        module,
        settings: { ...settings, text: after },
        clicks: before === after ? clicks : [...clicks, click],
      });
      this.optimize();
    });
  }

  /** Takes back the last click, and leaves what was typed since. */
  undo(): void {
    const click = this.#store.state.clicks.at(-1);
    if (!click) return;
    void this.#begin("removing the rule", async (signal) => {
      const isUntouched = this.#store.state.settings.text === click.after;
      const text = isUntouched ? click.before : (await this.#rewrite(click.reverse, signal)).after;
      this.#store.update({ clicks: this.#store.state.clicks.slice(0, -1) });
      this.edit({ text });
      if (this.#store.state.module) this.optimize();
      else this.dismiss();
    });
  }

  /** Starts over if the user types meanwhile, since the answer would lack that. */
  async #rewrite(rule: CallRule, signal: AbortSignal) {
    for (;;) {
      const { settings } = this.#store.state;
      await this.#require(settings);
      const { text, previous } = await this.#helper.ask("steer", { settings, rule });
      signal.throwIfAborted();
      if (settings === this.#store.state.settings)
        return { before: settings.text, after: text, previous: previous ?? undefined };
    }
  }

  async #run(job: Job, signal: AbortSignal): Promise<void> {
    const started = performance.now();
    const { pgo } = await this.#require(job.settings);
    if (pgo && !job.pgo)
      throw new Error(
        `The settings name the recorded profile ${pgo}, and a page can't open a path. Choose that file under Recorded profile.`,
      );
    signal.throwIfAborted();
    signal.addEventListener("abort", () => this.#runner.cancel());
    const { view, gzip, limits, ...wasm } = await this.#runner
      .ask("optimize", job, (progress) => {
        const { activity } = this.#store.state;
        if (activity.kind === "busy") this.#store.update({ activity: { ...activity, progress } });
      })
      .catch((error: unknown) => {
        throw this.#blame(job, error);
      });
    signal.throwIfAborted();

    const earlier = this.#store.state.result;
    const source: TextSource = (side, index) => this.#helper.ask("functionText", { wasm: wasm[side], index });
    const output = new Blob([wasm.after], { type: "application/wasm" });
    const result: Result = { job, output, view, source, compressed: { gzip, brotli: "measuring", limits } };
    this.#store.update({ result });
    this.#become({ kind: "idle", note: `Optimized in ${((performance.now() - started) / 1000).toFixed(1)} s.` });
    const known = earlier?.job.module === job.module && earlier.compressed.brotli;
    void this.#measureBrotli(result, Array.isArray(known) ? known[0] : wasm.before, wasm.after);
  }

  /** Names the file that is at fault, if one is. */
  #blame(job: Job, error: unknown): unknown {
    if (!(error instanceof OptimizeError)) return error;
    if (error.kind === "profile") return new Error(`${capitalized(error.message)}. Choose another, or remove it.`);
    if (error.kind === "refused") return new Error(`${job.module.name}: ${error.message}`);
    if (error.kind !== "module") return error;
    this.#store.update({ module: this.#store.state.result?.job.module });
    return new Error(`${job.module.name}: ${error.message}. Choose another .wasm file.`);
  }

  /** It takes seconds for each megabyte, so the result doesn't wait for it. */
  async #measureBrotli(result: Result, before: Uint8Array | number, after: Uint8Array): Promise<void> {
    this.#compressor.cancel();
    const size = async (it: Uint8Array | number) =>
      typeof it === "number" ? it : this.#compressor.ask("brotliSize", it);
    const brotli = await Promise.all([size(before), size(after)]).catch(() => "failed" as const);
    if (this.#store.state.result === result)
      this.#store.update({ result: { ...result, compressed: { ...result.compressed, brotli } } });
  }

  /** Rejects only if the check itself can't be made. */
  async #check(settings: Settings): Promise<Check> {
    const check = await this.#helper.ask("check", settings);
    if (settings === this.#store.state.settings) this.#store.update({ check });
    return check;
  }

  async #require(settings: Settings): Promise<Check> {
    const check = await this.#check(settings);
    if (check.mistake) throw new OptimizeError("settings", `Mend the settings first. ${check.mistake.message}`);
    return check;
  }

  /** Makes `work` the page's one task, in place of any other. */
  async #begin(stage: string, work: (signal: AbortSignal) => Promise<void>): Promise<void> {
    const task = new AbortController();
    this.#become({ kind: "busy", task, progress: { stage, done: 0, total: 0 } });
    try {
      await work(task.signal);
    } catch (error) {
      if (task.signal.aborted || error instanceof Cancelled) return;
      this.#become({ kind: "failed", message: explain(error as Error) });
    }
  }

  #become(activity: Activity): void {
    const earlier = this.#store.state.activity;
    if (earlier.kind === "busy") earlier.task.abort();
    this.#store.update({ activity });
  }
}

function explain(error: Error): string {
  if (!(error instanceof OptimizeError)) return error.message;
  return capitalized(error.message) + (error.kind === "load" ? ". Check the connection, and try again." : "");
}
