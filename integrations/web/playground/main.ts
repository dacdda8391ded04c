// Ties the playground together: a module and settings go to a worker, and the result to the viewer.

import type { OptimizeError } from "../package/error.ts";
import type { Progress } from "../package/types.ts";
import { fill, h } from "../viewer/dom.ts";
import { themeChooser } from "../viewer/theme.ts";
import { type Side, type TextSource, type View, indexOn } from "../viewer/view.ts";
import { Viewer } from "../viewer/viewer.ts";
import { Cancelled, Client } from "./client.ts";
import { Editor } from "./editor.ts";
import { page } from "./page.ts";
import { offerSources } from "./sources.ts";

// Two workers, so that checks and listings go on during a run and outlast its cancelling.
const [runner, helper] = [new Client(), new Client()];
const editor = new Editor(helper, markStale);
const viewer = new Viewer(async (rule) => (await editor.addRule(rule)) && run());

/** What Optimize works on. */
let chosen: File | undefined;
/** What the viewer shows and Download gives. A failed or cancelled run leaves it alone. */
let shown: { file: File; url: string } | undefined;
let runs = 0;

async function run(): Promise<void> {
  const [file, number, started] = [chosen, ++runs, performance.now()];
  runner.cancel();
  if (!file) return finish("Choose a module or an example first.");
  const job = { file, settings: editor.settings, pgo: page.pgo.files?.[0] };
  fill(page.failure);
  showProgress({ stage: "starting", done: 0, total: 0 });
  const isRight = await editor.check();
  if (number !== runs) return;
  if (!isRight) return finish("Mend the settings, then optimize.");
  try {
    const result = await runner.ask("optimize", job, showProgress);
    show(file, result);
    finish(`Optimized in ${((performance.now() - started) / 1000).toFixed(1)} s.`);
    if (editor.settings.text !== job.settings.text) markStale();
  } catch (error) {
    if (error instanceof Cancelled) return;
    finish("");
    const { kind, message } = error as OptimizeError;
    const advice = { module: "Choose another .wasm file.", settings: "A recorded profile goes under Profiles." };
    const isAdvised = kind === "module" || (kind === "settings" && message.includes("`pgo`"));
    fill(page.failure, `${file.name}: ${message}. `, isAdvised && advice[kind]);
    if (kind === "module") chosen = shown?.file;
  }
}

function show(file: File, result: { view: View } & Record<Side, Uint8Array<ArrayBuffer>>): void {
  const isSameModule = shown?.file === file;
  if (shown) URL.revokeObjectURL(shown.url);
  shown = { file, url: URL.createObjectURL(new Blob([result.after], { type: "application/wasm" })) };
  [page.welcome.hidden, page.outcome.hidden, viewer.element.hidden] = [true, false, false];
  fill(page.name, file.name);
  const source: TextSource = (side, index) =>
    helper.ask("functionText", { wasm: result[side], names: namesByIndex(result.view, side), index });
  viewer.show(result.view, source, isSameModule);
}

function namesByIndex(view: View, side: Side): string[] {
  const names: string[] = [];
  for (const [place, sizes] of view.functions.entries()) {
    const index = indexOn(side, sizes);
    if (index !== null) names[index] = view.names[place];
  }
  return names;
}

function showProgress({ stage, done, total }: Progress): void {
  [page.progress.hidden, page.cancel.hidden] = [false, false];
  if (total > 0) page.progress.value = done / total;
  else page.progress.removeAttribute("value");
  const text = `${stage[0].toUpperCase()}${stage.slice(1)}…`;
  // A screen reader speaks each change.
  if (page.status.textContent !== text) fill(page.status, text);
}

function finish(status: string): void {
  if (document.activeElement === page.cancel) page.optimize.focus();
  [page.progress.hidden, page.cancel.hidden] = [true, true];
  fill(page.status, status);
}

function markStale(): void {
  if (shown && page.cancel.hidden) fill(page.status, "The settings have changed since this result.");
}

function cancel(): void {
  runs++;
  runner.cancel();
  finish("Cancelled.");
}

function download(): void {
  if (shown) h("a", { href: shown.url, download: `${shown.file.name.replace(/\.wasm$/, "")}.opt.wasm` }).click();
}

async function copySettings(): Promise<void> {
  try {
    await navigator.clipboard.writeText(editor.settings.text);
    fill(page.status, "The settings are copied.");
  } catch {
    page.settings.select();
    fill(page.status, "The browser refused to copy. The settings are selected: copy them yourself.");
  }
}

viewer.element.hidden = true;
page.result.append(viewer.element);
page.masthead.append(themeChooser());
page.optimize.addEventListener("click", run);
page.cancel.addEventListener("click", cancel);
page.download.addEventListener("click", download);
page.copy.addEventListener("click", copySettings);
page.pgo.addEventListener("change", markStale);
addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) void run();
});
offerSources(
  (file) => {
    chosen = file;
    void run();
  },
  (message) => fill(page.failure, message),
);
