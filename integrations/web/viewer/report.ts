// The page of `--report x.html`. Its data is in the blocks that `crates/driver/src/report/html.rs` writes.

import { printable } from "../package/printable.ts";
import { h } from "./dom.ts";
import { themeChooser } from "./theme.ts";
import { type Side, parseView } from "./view.ts";
import { Viewer } from "./viewer.ts";

function unpack(block: HTMLElement | null | undefined): Promise<string> {
  if (!block) throw new Error("a part of the file is missing");
  const binary = atob(block.textContent);
  const packed = new Uint8Array(binary.length).map((_, at) => binary.charCodeAt(at));
  return new Response(new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
}

async function functionText(side: Side, index: number): Promise<string> {
  const blocks = [...document.querySelectorAll<HTMLElement>(`script[data-side=${side}]`)];
  const block = blocks.findLast((it) => Number(it.dataset.first) <= index);
  return (await unpack(block)).split("\0")[index - Number(block?.dataset.first)];
}

try {
  const view = parseView(await unpack(document.getElementById("view")));
  view.download = JSON.parse(await unpack(document.getElementById("download")));
  const viewer = new Viewer();
  document.title = printable(`${view.input} · inline-opt report`);
  const title = [h("h1", "", "inline-opt"), h("p", "", `${view.optimizer} on `, h("span", "name", view.input))];
  document.body.append(h("header", "masthead", ...title, themeChooser()), h("main", "result", viewer.element));
  viewer.show(view, functionText);
} catch (error) {
  document.body.append(h("p", "error", `This report is damaged (${(error as Error).message}). Write it again.`));
}
