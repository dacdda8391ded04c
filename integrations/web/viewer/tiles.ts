// Divides a file's bytes into the treemap's tiles. Every tile leads somewhere.

import { counted } from "./format.ts";
import { type Group, byCrate, encodeGroup, totalBytes } from "./groups.ts";
import { type Route, toFunction } from "./route.ts";
import type { PartKind, Side, View } from "./view.ts";

/** Smaller functions share a tile, which also bounds the number of elements. */
const LEAST_AREA = 500;

/** Stands beside the crates. */
export const SECTIONS = "(sections)";

/** Each part's label, as in the text report, and what it is. */
export const PARTS: Record<PartKind, [string, string]> = {
  bodies: ["code", "The functions of the component's core modules."],
  data: ["data", "What memory holds at the start: strings, tables and other constants."],
  names: ["names", 'The name section. `names = "strip"` removes it.'],
  debug: ["DWARF", 'Debug information. `debug = "strip"` removes it.'],
  custom: ["other custom sections", "Custom sections other than names and DWARF, such as `producers`."],
  structure: ["the rest", "Types, imports, exports, tables and globals, and the headers of sections and functions."],
};

export interface Tile {
  label: string;
  /** For the tooltip, if there is more to say. */
  name?: string;
  bytes: number;
  /** Decides the colour. */
  crate: string;
  leadsTo: Partial<Route>;
  children?: Tile[];
}

/** The tiles of the whole file, or only those of the crate `zoomed`, for a map of `area` pixels. */
export function tilesOf(view: View, side: Side, zoomed: string, area: number): Tile[] {
  const isShown = (crate: string) => !zoomed || crate === zoomed;
  const crates = [...byCrate(view, side)].filter(([crate]) => isShown(crate));
  const sections = isShown(SECTIONS) ? [sectionsTile(view, side, !!zoomed)].filter((it) => it.bytes > 0) : [];
  const total =
    sum(sections) +
    totalBytes(
      view,
      side,
      crates.flatMap(([, places]) => places),
    );
  const least = (total * LEAST_AREA) / area;
  const tiles = crates.map(([crate, places]): Tile => {
    const functions = places.map((place) => {
      const [label, name] = [view.labels[place], view.names[place]];
      return { label, name, bytes: view.functions[place][side], crate, leadsTo: toFunction(place) };
    });
    const leadsTo = zoomed ? toList({ side, most: Infinity, crate }) : { crate, part: "" };
    return { label: crate, bytes: sum(functions), crate, leadsTo, children: gather(functions, least, side, crate) };
  });
  return [...gather(tiles, least / 4, side, ""), ...sections].toSorted((a, b) => b.bytes - a.bytes);
}

function sectionsTile(view: View, side: Side, isZoomed: boolean): Tile {
  // The bodies have tiles of their own, unless the input is a component.
  const parts = view.parts.filter((it) => it[side] > 0 && (it.kind !== "bodies" || view.functions.length === 0));
  const children = parts
    .map((it) => ({ label: PARTS[it.kind][0], bytes: it[side], crate: SECTIONS, leadsTo: { part: it.kind } }))
    .toSorted((a, b) => b.bytes - a.bytes);
  return {
    label: SECTIONS,
    bytes: sum(children),
    crate: SECTIONS,
    leadsTo: { crate: isZoomed ? "" : SECTIONS },
    children,
  };
}

/** The tiles of at least `least` bytes, largest first, then one for all the rest. */
function gather(tiles: Tile[], least: number, side: Side, crate: string): Tile[] {
  const sorted = tiles.toSorted((a, b) => b.bytes - a.bytes);
  const rest = sorted.filter((tile) => tile.bytes < least);
  if (rest.length < 2) return sorted;
  const label = counted(rest.length, crate ? "small function" : "small crate");
  return [
    ...sorted.slice(0, -rest.length),
    { label, bytes: sum(rest), crate, leadsTo: toList({ side, most: rest[0].bytes, crate }) },
  ];
}

function toList(group: Group): Partial<Route> {
  return { tab: "functions", tile: encodeGroup(group), functionOrder: group.side, functionSearch: "", function: "" };
}

export function sum(tiles: Tile[]): number {
  return tiles.reduce((total, tile) => total + tile.bytes, 0);
}
