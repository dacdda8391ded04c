// The ways to get a module into the page: the file dialog, a drop, and the examples.

import { button, fill, h } from "../viewer/dom.ts";
import { page } from "./page.ts";

/** File names, filled in by the build. */
declare const EXAMPLES: string[];

export function offerSources(open: (file: File) => void, fail: (message: string) => void): void {
  page.file.addEventListener("change", () => {
    const file = page.file.files?.[0];
    // So that choosing the same file after a rebuild is a change too.
    page.file.value = "";
    if (file) open(file);
  });

  const hasFiles = (event: DragEvent) => event.dataTransfer?.types.includes("Files");
  addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    document.body.classList.add("dragging");
  });
  addEventListener("dragleave", () => document.body.classList.remove("dragging"));
  addEventListener("drop", (event) => {
    document.body.classList.remove("dragging");
    const file = event.dataTransfer?.files[0];
    if (!file) return;
    event.preventDefault();
    open(file);
  });

  const openExample = async (name: string) => {
    const response = await fetch(`examples/${name}`).catch(() => undefined);
    if (response?.ok) open(new File([await response.blob()], name));
    else fail(`The example ${name} did not load. Check the connection, and try again.`);
  };
  const buttons = EXAMPLES.map((name) => button(name.replace(/\.wasm$/, ""), () => void openExample(name)));
  fill(page.examples, h("span", "muted", "Examples"), ...buttons);
}
