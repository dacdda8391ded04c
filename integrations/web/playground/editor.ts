// The settings' text, checked as it is typed.

import type { OptimizeError } from "../package/error.ts";
import type { CallRule } from "../viewer/call-detail.ts";
import { fill, h } from "../viewer/dom.ts";
import type { Client } from "./client.ts";
import type { Settings } from "./jobs.ts";
import { page } from "./page.ts";

const CHECK_DELAY_MS = 250;

export class Editor {
  readonly #helper: Client;
  #timer?: ReturnType<typeof setTimeout>;

  constructor(helper: Client, onEdit: () => void) {
    this.#helper = helper;
    for (const input of [page.settings, page.profile]) {
      input.addEventListener("input", () => {
        this.#numberLines();
        clearTimeout(this.#timer);
        this.#timer = setTimeout(() => void this.check(), CHECK_DELAY_MS);
        onEdit();
      });
    }
    page.settings.addEventListener("scroll", () => (page.gutter.scrollTop = page.settings.scrollTop));
    this.#numberLines();
  }

  get settings(): Settings {
    return { text: page.settings.value, profile: page.profile.value.trim() || undefined };
  }

  /** Tells whether the settings are right, and shows the mistake if not. */
  check(): Promise<boolean> {
    return this.#attempt(this.#helper.ask("check", this.settings));
  }

  /** Tells whether the rule was written. */
  addRule(rule: CallRule): Promise<boolean> {
    const write = (text: string) => {
      page.settings.value = text;
      page.settings.scrollTop = page.settings.scrollHeight;
    };
    return this.#attempt(this.#helper.ask("addRule", { settings: this.settings, rule }).then(write));
  }

  async #attempt(job: Promise<unknown>): Promise<boolean> {
    const mistake = await job.then(
      () => undefined,
      (error: unknown) => error as OptimizeError,
    );
    fill(page.mistake, mistake?.message.replace(/^settings:(?=\d)/, "Line "));
    page.settings.ariaInvalid = String(!!mistake);
    this.#numberLines(mistake?.line);
    return !mistake;
  }

  #numberLines(wrong?: number): void {
    const number = (_: string, index: number) => h("div", index + 1 === wrong ? "wrong" : "", String(index + 1));
    fill(page.gutter, ...page.settings.value.split("\n").map(number));
    page.gutter.scrollTop = page.settings.scrollTop;
  }
}
