// The sets of functions that a treemap's tile can stand for, in a form that fits an address.

import { bytes } from "./format.ts";
import type { Side, View } from "./view.ts";

/** A crate's functions of up to `most` bytes. With no crate: those of all crates of up to `most` bytes. */
export interface Group {
  side: Side;
  most: number;
  crate: string;
}

export function encodeGroup({ side, most, crate }: Group): string {
  return `${side}.${most}.${crate}`;
}

export function decodeGroup(text: string): Group | undefined {
  const [, side, most, crate] = /^(before|after)\.(\d+|Infinity)\.(.*)$/s.exec(text) ?? [];
  return side ? { side: side as Side, most: Number(most), crate } : undefined;
}

export function describeGroup({ side, most, crate }: Group): string {
  if (!crate) return `In crates of up to ${bytes(most)} ${side} optimizing`;
  return `In ${crate}${most < Infinity ? `, up to ${bytes(most)}` : ""} ${side} optimizing`;
}

/** The places of the functions that have code on this side, by crate. */
export function byCrate(view: View, side: Side): Map<string, number[]> {
  const places = [...view.functions.keys()].filter((place) => view.functions[place][side] > 0);
  return Map.groupBy(places, (place) => view.crates[place]);
}

export function totalBytes(view: View, side: Side, places: number[]): number {
  return places.reduce((total, place) => total + view.functions[place][side], 0);
}

export function membersOf(view: View, { side, most, crate }: Group): number[] {
  const crates = byCrate(view, side);
  if (crate) return (crates.get(crate) ?? []).filter((place) => view.functions[place][side] <= most);
  return [...crates.values()].filter((places) => totalBytes(view, side, places) <= most).flat();
}
