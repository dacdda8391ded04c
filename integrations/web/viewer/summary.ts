// The run's figures and warnings.

import { compareWithLimits } from "../package/limits.ts";
import { h, prose } from "./dom.ts";
import { amount, bytes, change, counted } from "./format.ts";
import type { View } from "./view.ts";

/** The files' sizes before and after. Only the playground measures them, and brotli's come late. */
export interface Compressed {
  gzip: [number, number];
  brotli: [number, number] | "measuring" | "failed";
  /** The settings' limits on these sizes, as the engine's JSON. */
  limits: string;
}

export function summary(view: View, compressed?: Compressed): HTMLElement[] {
  const count = (side: "before" | "after") => view.functions.filter((it) => it[side] > 0).length;
  const figures = [
    sizeFigure("File", view.sizeBefore, view.sizeAfter),
    sizeFigure("Code", view.codeBefore, view.codeAfter),
    compressed && sizeFigure("With gzip", ...compressed.gzip),
    compressed && brotliFigure(compressed.brotli),
    view.functions.length > 0 &&
      figure("Functions with code", amount(count("after")), "", `from ${amount(count("before"))}`),
    figure("Calls inlined", amount(view.callsInlined), "", "counting each copy"),
  ];
  const conflicts = view.hintConflicts.map((it) => {
    const outcome = !it.merged
      ? "kept separate"
      : `merged, ${it.dropped ? "without those" : "with the first one's"} hints`;
    return `${it.first} and ${it.second} disagree on ${counted(it.branches, "branch hint")}: ${outcome}`;
  });
  const warnings = [...(compressed ? pastLimits(view, compressed) : []), ...view.warnings, ...conflicts].map((text) =>
    h("li", "", text),
  );
  const names = view.nameBytes > 0 ? ` Names take ${bytes(view.nameBytes)}; \`names = "strip"\` removes them.` : "";
  const parts: HTMLElement[] = [
    h("dl", "figures", ...figures),
    h("p", "note", ...prose(`Shadow stack: ${view.shadowStack}.${names}`)),
  ];
  const said = effects(view).join(" ");
  if (said) parts.push(h("p", "note", ...prose(said)));
  if (warnings.length > 0)
    parts.push(h("ul", { className: "warnings", ariaLabel: "Warnings", tabIndex: 0 }, ...warnings));
  return parts;
}

/** What the settings that change a module's behaviour or features did, or could do. */
function effects({ panics, exportsRemoved, host }: View): string[] {
  const trapping = panics.entries > 0 ? "Panics trap at once, with no message." : "No Rust panic was found.";
  const saving = `Panics take about ${bytes(panics.saving)} of code; \`panics = "trap"\` makes them trap with no message.`;
  return [
    panics.trap ? trapping : panics.saving > 0 && saving,
    exportsRemoved > 0 && `${counted(exportsRemoved, "export")} removed.`,
    host !== null && `The output fits the host \`${host}\`.`,
  ].filter((it) => it !== false);
}

function pastLimits(view: View, { gzip, brotli, limits }: Compressed): string[] {
  const sizes = [view.sizeAfter, gzip[1], typeof brotli === "string" ? undefined : brotli[1]];
  return compareWithLimits(limits, (at) => sizes[at], "is not checked until brotli's size is known");
}

function brotliFigure(sizes: Compressed["brotli"]): HTMLElement {
  if (typeof sizes !== "string") return sizeFigure("With brotli", ...sizes);
  return figure("With brotli", "…", "", sizes === "failed" ? "could not be measured" : "being measured");
}

function sizeFigure(label: string, before: number, after: number): HTMLElement {
  const element = figure(label, bytes(after), change(before, after), `from ${bytes(before)}`);
  element.title = `${amount(before)} → ${amount(after)} bytes`;
  element.classList.add(after > before ? "grew" : "shrank");
  return element;
}

function figure(label: string, value: string, delta: string, detail: string): HTMLElement {
  const values = h("dd", "", h("strong", "", value), " ", h("span", "delta", delta), h("small", "", detail));
  return h("div", "", h("dt", "", label), values);
}
