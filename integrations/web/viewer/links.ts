// A function's label, as a link to its text.

import { printable } from "../package/printable.ts";
import { h } from "./dom.ts";
import { type Router, toFunction } from "./route.ts";
import type { View } from "./view.ts";

export function functionLink(view: View, router: Router, place: number, text = view.labels[place]): HTMLElement {
  // A component's functions have no text, and nor has one that the optimizer made and inlined again.
  const element =
    place < view.functions.length ? router.link(text, toFunction(place), "name") : h("span", "name", text);
  element.title = printable(view.names[place]);
  return element;
}
