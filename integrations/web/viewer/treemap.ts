// The code's bytes by crate and function.

import { type HierarchyRectangularNode, hierarchy, treemap } from "d3-hierarchy";

import { printable } from "../package/printable.ts";
import { button, fill, h, select } from "./dom.ts";
import { amount, bytes, counted } from "./format.ts";
import { crateOf, shortName } from "./names.ts";
import type { Side, View } from "./view.ts";

const HEADING_HEIGHT = 20;
/** Smaller functions share a tile, which also bounds the number of elements. */
const LEAST_AREA = 500;
const HUES = [255, 165, 60, 320, 205, 25, 130, 290, 95, 355];

interface Tile {
  label: string;
  bytes: number;
  crate: string;
  /** Its place in the view's functions, if it is one function. */
  place?: number;
  children?: Tile[];
}

export class Treemap {
  readonly element: HTMLElement;
  readonly #area = h("div", { className: "treemap", role: "group", ariaLabel: "Bytes by crate and function" });
  readonly #trail = h("div", "trail");
  readonly #side = select("Sizes to show", { after: "After", before: "Before" }, () => this.#draw());
  readonly #openFunction: (place: number) => void;
  #view?: View;
  /** Each crate's functions. The largest crate of the input comes first, so that colours last from run to run. */
  #crates = new Map<string, number[]>();
  #zoomed?: string;

  constructor(openFunction: (place: number) => void) {
    this.#openFunction = openFunction;
    this.element = h("div", "panel", h("div", "toolbar", this.#trail, this.#side), this.#area);
    this.#area.onkeydown = (event) => this.#onKey(event);
    new ResizeObserver(() => this.#draw()).observe(this.#area);
  }

  show(view: View): void {
    const crates = Map.groupBy(view.functions.keys(), (place) => crateOf(view.names[place]));
    const sized = [...crates].map((entry) => ({ entry, size: sum(entry[1].map((it) => view.functions[it].before)) }));
    this.#crates = new Map(sized.toSorted((a, b) => b.size - a.size).map((it) => it.entry));
    this.#view = view;
    if (!this.#crates.has(this.#zoomed ?? "")) this.#zoomed = undefined;
    this.#draw();
  }

  #zoom(crate?: string): void {
    this.#zoomed = crate;
    this.#draw();
    this.#area.querySelector("button")?.focus({ preventScroll: true });
  }

  #draw(): void {
    const { clientWidth: width, clientHeight: height } = this.#area;
    if (!this.#view || width === 0) return;
    const root = this.#tiles(this.#view, width * height);
    const where = this.#zoomed === undefined ? "All crates" : button("All crates", () => this.#zoom(), "link");
    fill(this.#trail, where, this.#zoomed && ` / ${this.#zoomed}`, h("span", "muted", ` · ${bytes(root.bytes)}`));
    if (root.bytes === 0) return fill(this.#area, h("p", "empty", "There is no code."));

    const layout = treemap<Tile>()
      .size([width, height])
      .round(true)
      .paddingInner((node) => (node.depth === 0 ? 3 : 1))
      .paddingTop((node) => (node.depth === 1 && node.y1 - node.y0 > 2 * HEADING_HEIGHT ? HEADING_HEIGHT : 0));
    const nodes = layout(hierarchy(root).sum((tile) => (tile.children ? 0 : tile.bytes))).descendants();
    const hues = new Map([...this.#crates.keys()].map((crate, rank) => [crate, HUES[rank % HUES.length]]));
    const tiles = nodes.slice(1).map((node) => this.#tile(node, hues.get(node.data.crate) ?? 0));
    // One stop for Tab; the arrow keys go on from there.
    tiles[0].tabIndex = 0;
    fill(this.#area, ...tiles);
  }

  #tiles(view: View, area: number): Tile {
    const size = (place: number) => view.functions[place][this.#side.value as Side];
    const shown = [...this.#crates].filter(([crate]) => (this.#zoomed ?? crate) === crate);
    const total = sum(shown.flatMap(([, places]) => places.map(size)));
    const least = (total * LEAST_AREA) / area;
    const crates = shown.map(([crate, places]): Tile => {
      const tiles = places.map((place) => ({ label: view.names[place], bytes: size(place), crate, place }));
      const children = gather(tiles, least, "function", crate);
      return { label: crate, bytes: sum(places.map(size)), crate, children };
    });
    return { label: "", bytes: total, crate: "", children: gather(crates, least / 4, "crate", "") };
  }

  #tile({ data: tile, x0, x1, y0, y1 }: HierarchyRectangularNode<Tile>, hue: number): HTMLElement {
    const { place, crate, label } = tile;
    const description = printable(`${label}: ${amount(tile.bytes)} bytes`);
    const element = h("button", {
      className: tile.children ? "crate" : "tile",
      title: description,
      ariaLabel: description,
      tabIndex: -1,
      onclick: () => (place === undefined ? this.#zoom(crate || undefined) : this.#openFunction(place)),
    });
    if (x1 - x0 > 44 && y1 - y0 > 18) {
      const hasRoom = tile.children ? x1 - x0 > 130 : y1 - y0 > 36;
      fill(element, h("span", "", shortName(label)), hasRoom && h("small", "", bytes(tile.bytes)));
    }
    Object.assign(element.style, { left: `${x0}px`, top: `${y0}px`, width: `${x1 - x0}px`, height: `${y1 - y0}px` });
    element.style.setProperty("--hue", String(hue));
    return element;
  }

  #onKey(event: KeyboardEvent): void {
    const from = event.target as HTMLElement;
    if (event.key === "Escape") return this.#zoom();
    if (!event.key.startsWith("Arrow")) return;
    event.preventDefault();
    const to = /Right|Down/.test(event.key) ? from.nextElementSibling : from.previousElementSibling;
    (to as HTMLElement | null)?.focus();
  }
}

/** The tiles of at least `least` bytes, largest first, then one for all the rest. */
function gather(tiles: Tile[], least: number, noun: string, crate: string): Tile[] {
  const sorted = tiles.filter((tile) => tile.bytes > 0).toSorted((a, b) => b.bytes - a.bytes);
  const rest = sorted.filter((tile) => tile.bytes < least);
  if (rest.length < 2) return sorted;
  const others = { label: counted(rest.length, `small ${noun}`), bytes: sum(rest.map((it) => it.bytes)), crate };
  return [...sorted.slice(0, -rest.length), others];
}

function sum(numbers: number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}
