// Shows the state on the page.

import { button, fill, h, prose, reveal, setValue } from "../viewer/dom.ts";
import { bytes, capitalized } from "../viewer/format.ts";
import { Memo } from "../viewer/memo.ts";
import type { Viewer } from "../viewer/viewer.ts";
import type { Fields } from "./fields.ts";
import { page } from "./page.ts";
import { type Activity, type Check, type Result, type State, staleness } from "./state.ts";

export class Renderer {
  readonly #viewer: Viewer;
  readonly #fields: Fields;
  readonly #useProfile: (name: string) => void;
  readonly #gutter = new Memo(numberLines);
  readonly #check = new Memo((check: Check) => this.#showCheck(check));
  readonly #result = new Memo((result: Result) => this.#viewer.show(result.view, result.source, result.compressed));
  readonly #download = new Memo(offerDownload);
  /** On a phone, the first result of a module would be below the screen. */
  readonly #module = new Memo<[File], void>(() => reveal(page.result));

  constructor(viewer: Viewer, fields: Fields, useProfile: (name: string) => void) {
    [this.#viewer, this.#fields, this.#useProfile] = [viewer, fields, useProfile];
  }

  render(state: State): void {
    const { module, settings, pgo, clicks, check, result } = state;
    say(page.chosen, module ? `${module.name} · ${bytes(module.size)}` : "");
    if (page.settings.value !== settings.text) {
      page.settings.value = settings.text;
      // Where a clicked rule is.
      if (result) page.settings.scrollTop = page.settings.scrollHeight;
    }
    setValue(page.profile, settings.profile);
    this.#gutter.get(settings.text.split("\n").length, check.mistake?.line);
    this.#check.get(check);
    page.undo.hidden = clicks.length === 0;
    say(page.undo, `Undo ${clicks.at(-1)?.label ?? ""}`);
    [page.pgoChooser.hidden, page.pgoChosen.hidden] = [!!pgo, !pgo];
    say(page.pgoName, pgo?.name ?? "");
    showActivity(state.activity);

    [page.welcome.hidden, page.outcome.hidden, this.#viewer.element.hidden] = [!!result, !result, !result];
    if (!result) return;
    const stale = staleness(state);
    page.stale.hidden = !stale;
    page.result.classList.toggle("is-stale", !!stale);
    page.refresh.hidden = state.activity.kind === "busy";
    say(page.staleReason, stale ? `Out of date: ${stale}.` : "");
    say(page.download, stale ? "Download the old result" : "Download");
    say(page.name, result.job.module.name);
    this.#download.get(result.output, result.job.module.name);
    this.#result.get(result);
    this.#module.get(result.job.module);
  }

  #showCheck({ mistake, unusedProfiles = [], values }: Check): void {
    this.#fields.show(values);
    fill(page.mistake, mistake?.message);
    page.settings.ariaInvalid = String(mistake?.line !== undefined);
    const notes = unusedProfiles.map((name) =>
      h(
        "p",
        "",
        ...prose(`The table \`profile.${name}\` is not in use. `),
        button(`Use ${name}`, () => this.#useProfile(name), "link"),
      ),
    );
    fill(page.unused, ...notes);
  }
}

function showActivity(activity: Activity): void {
  const isBusy = activity.kind === "busy";
  if (!isBusy && document.activeElement === page.cancel) page.optimize.focus({ preventScroll: true });
  [page.progress.hidden, page.cancel.hidden, page.dismiss.hidden] = [!isBusy, !isBusy, activity.kind !== "failed"];
  page.activity.dataset.kind = activity.kind;
  say(page.failure, activity.kind === "failed" ? activity.message : "");
  if (!isBusy) return say(page.status, activity.kind === "idle" ? activity.note : "");
  const { stage, done, total } = activity.progress;
  if (total > 0) page.progress.value = done / total;
  else page.progress.removeAttribute("value");
  say(page.status, `${capitalized(stage)}…`);
}

/** A screen reader speaks each change, so the same text is left alone. */
function say(element: HTMLElement, text: string): void {
  if (element.textContent !== text) fill(element, text);
}

function numberLines(count: number, wrong: number | undefined): void {
  const numbers = Array.from({ length: count }, (_, index) =>
    h("div", index + 1 === wrong ? "wrong" : "", String(index + 1)),
  );
  page.gutter.replaceChildren();
  for (const number of numbers) page.gutter.append(number);
  page.gutter.scrollTop = page.settings.scrollTop;
}

function offerDownload(output: Blob, inputName: string): void {
  URL.revokeObjectURL(page.download.href);
  Object.assign(page.download, {
    href: URL.createObjectURL(output),
    download: `${inputName.replace(/\.wasm$/, "")}.opt.wasm`,
  });
}
