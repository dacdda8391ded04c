// Builds elements. A string always becomes a text node, so a name from a module is never markup.

import { printable } from "../package/printable.ts";

type Child = Node | string | false | undefined;
type Properties<Tag extends keyof HTMLElementTagNameMap> = Partial<
  Omit<HTMLElementTagNameMap[Tag], "innerHTML" | "outerHTML" | "style">
>;

export function h<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Properties<Tag> | string,
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  Object.assign(element, typeof properties === "string" ? { className: properties } : properties);
  fill(element, ...children);
  return element;
}

export function fill(element: Element, ...children: Child[]): void {
  const shown = children.filter((child) => child !== false && child !== undefined);
  element.replaceChildren(...shown.map((child) => (typeof child === "string" ? printable(child) : child)));
}

export function button(label: string, onclick: () => void, className = ""): HTMLButtonElement {
  return h("button", { type: "button", onclick, className }, label);
}

export function select(label: string, choices: Record<string, string>, onchange: () => void): HTMLSelectElement {
  const options = Object.entries(choices).map(([value, text]) => h("option", { value }, text));
  return h("select", { ariaLabel: label, onchange }, ...options);
}

export function searchBox(label: string, placeholder: string, oninput: () => void): HTMLInputElement {
  return h("input", { type: "search", ariaLabel: label, placeholder, oninput, spellcheck: false });
}
