// The file's bytes by crate and function.

import { type HierarchyRectangularNode, hierarchy, treemap } from "d3-hierarchy";

import { printable } from "../package/printable.ts";
import { fill, h, onResize, prose, select } from "./dom.ts";
import { compressedWords } from "./download.ts";
import { amount, bytes, counted } from "./format.ts";
import { byCrate, totalBytes } from "./groups.ts";
import { type Router, choice } from "./route.ts";
import { PARTS, SECTIONS, type Tile, sum, tilesOf } from "./tiles.ts";
import type { View } from "./view.ts";

const HEADING_HEIGHT = 20;
const HUES = [255, 165, 60, 320, 205, 25, 130, 290, 95, 355];
const SIDES = { after: "After", before: "Before" };

export class Treemap {
  readonly element: HTMLElement;
  readonly #area = h("div", { className: "treemap", role: "group", ariaLabel: "Bytes by crate and function" });
  readonly #trail = h("div", "trail");
  readonly #part = h("p", { className: "note part", role: "status" });
  readonly #side = select("Sizes to show", SIDES, (side) => this.#router.adjust({ side }));
  readonly #router: Router;
  #view?: View;
  #hues = new Map<string, number>();
  /** What the tiles were last laid out for. */
  #drawn = "";

  constructor(router: Router) {
    this.#router = router;
    this.element = h("div", "panel", h("div", "toolbar", this.#trail, this.#side), this.#part, this.#area);
    this.#area.onkeydown = (event) => this.#onKey(event);
    onResize(this.#area, () => this.#draw());
  }

  render(view: View): void {
    if (view !== this.#view) {
      // By their sizes in the input, so that colours last from run to run.
      const sizes = [...byCrate(view, "before")].map(([crate, places]) => ({
        crate,
        size: totalBytes(view, "before", places),
      }));
      this.#hues = new Map(
        sizes.toSorted((a, b) => b.size - a.size).map((it, rank) => [it.crate, HUES[rank % HUES.length]]),
      );
      [this.#view, this.#drawn] = [view, ""];
    }
    const { route } = this.#router;
    const side = (this.#side.value = choice(SIDES, route.side));
    const part = view.parts.find((it) => it.kind === route.part);
    this.#part.hidden = !part;
    if (part) {
      const [label, meaning] = PARTS[part.kind];
      const size = counted(part[side], "byte") + this.#compressed(label, part[side]);
      fill(this.#part, h("strong", "", label), `, ${size}: `, ...prose(meaning));
    }
    this.#draw();
  }

  #draw(): void {
    const { clientWidth: width, clientHeight: height } = this.#area;
    const { crate } = this.#router.route;
    const side = choice(SIDES, this.#router.route.side);
    const wanted = [width, height, side, crate].join();
    if (!this.#view || width === 0 || wanted === this.#drawn) return;
    this.#drawn = wanted;

    const hadFocus = this.element.contains(document.activeElement) && document.activeElement !== this.#side;
    const children = tilesOf(this.#view, side, crate, width * height);
    const where = crate ? this.#router.link("The whole file", { crate: "" }) : "The whole file";
    const size = counted(sum(children), "byte") + this.#compressed(crate, sum(children));
    fill(this.#trail, where, crate && ` / ${crate}`, h("span", "muted", ` · ${size}`));
    if (children.length === 0) return fill(this.#area, h("p", "empty", `It has no code ${side} optimizing.`));

    const layout = treemap<Tile>()
      .size([width, height])
      .round(true)
      .paddingInner((node) => (node.depth === 0 ? 3 : 1))
      .paddingTop((node) =>
        node.depth === 1 && node.children && node.y1 - node.y0 > 2 * HEADING_HEIGHT ? HEADING_HEIGHT : 0,
      );
    const root = hierarchy<Tile>({ label: "", bytes: 0, crate: "", leadsTo: {}, children });
    const nodes = layout(root.sum((tile) => (tile.children ? 0 : tile.bytes))).descendants();
    const tiles = nodes.slice(1).map((node) => this.#tile(node));
    // One stop for Tab; the arrow keys go on from there.
    tiles[0].tabIndex = 0;
    fill(this.#area, ...tiles);
    if (hadFocus) tiles[0].focus({ preventScroll: true });
  }

  #tile({ data: tile, x0, x1, y0, y1 }: HierarchyRectangularNode<Tile>): HTMLElement {
    const size = `${amount(tile.bytes)} bytes`;
    const element = h("button", {
      className: `${tile.children ? "crate" : "tile"}${tile.crate === SECTIONS ? " grey" : ""}`,
      title: printable(`${tile.name ?? tile.label}: ${size}${tile.name ? "" : this.#compressed(tile.label, tile.bytes)}`),
      ariaLabel: printable(`${tile.label}: ${size}`),
      tabIndex: -1,
      onclick: () => this.#router.go(tile.leadsTo),
    });
    if (x1 - x0 > 44 && y1 - y0 > 18) {
      const hasRoom = tile.children ? x1 - x0 > 130 : y1 - y0 > 36;
      fill(element, h("span", "", tile.label), hasRoom && h("small", "", bytes(tile.bytes)));
    }
    Object.assign(element.style, { left: `${x0}px`, top: `${y0}px`, width: `${x1 - x0}px`, height: `${y1 - y0}px` });
    element.style.setProperty("--hue", String(this.#hues.get(tile.crate) ?? 0));
    return element;
  }

  #compressed(label: string, size: number): string {
    const isOutput = choice(SIDES, this.#router.route.side) === "after";
    return isOutput ? compressedWords(this.#view?.download, label, size) : "";
  }

  #onKey(event: KeyboardEvent): void {
    const from = event.target as HTMLElement;
    if (event.key === "Escape") return this.#router.go({ crate: "" });
    if (!event.key.startsWith("Arrow") || event.altKey || event.metaKey) return;
    event.preventDefault();
    const to = /Right|Down/.test(event.key) ? from.nextElementSibling : from.previousElementSibling;
    (to as HTMLElement | null)?.focus();
  }
}
