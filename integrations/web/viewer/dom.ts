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

export function select(
  label: string,
  choices: Record<string, string>,
  onChange: (value: string) => void,
): HTMLSelectElement {
  const options = Object.entries(choices).map(([value, text]) => h("option", { value }, text));
  const element = h("select", { ariaLabel: label, onchange: () => onChange(element.value) }, ...options);
  return element;
}

export function searchBox(label: string, placeholder: string, onInput: (value: string) => void): HTMLInputElement {
  const element = h("input", {
    type: "search",
    ariaLabel: label,
    placeholder,
    spellcheck: false,
    autocapitalize: "off",
  });
  element.oninput = () => onInput(element.value);
  return element;
}

/** Assigning even the same text would end a composition, or clear the field's undo history. */
export function setValue(field: HTMLInputElement | HTMLTextAreaElement, value: string): void {
  if (field.value !== value) field.value = value;
}

/** A filter that is in force, with a way to lift it. */
export function chip(text: string, onRemove: () => void): HTMLElement {
  return h("span", "chip", h("span", "", text), button("Show all", onRemove, "link"));
}

/** Text in which backticks mark code. */
export function prose(text: string): Child[] {
  return text.split("`").map((part, index) => (index % 2 ? h("code", "", part) : part));
}

/** Waits for the next frame: a redraw may resize the element again, which an observer reports as an error. */
export function onResize(element: Element, redraw: () => void): void {
  new ResizeObserver(() => requestAnimationFrame(redraw)).observe(element);
}

/** Scrolls the page if the element's start is out of sight, as it can be on a phone. */
export function reveal(element: Element): void {
  const { top, height } = element.getBoundingClientRect();
  if (top < 0 || top + Math.min(height, innerHeight / 2) > innerHeight) element.scrollIntoView({ block: "start" });
}

/** For a Copy button, which then says how it went. If the browser refuses, the text is selected instead. */
export async function copy(copier: HTMLElement, text: string, selectIt: () => void): Promise<void> {
  try {
    await navigator.clipboard.writeText(text);
    fill(copier, "Copied");
  } catch {
    selectIt();
    fill(copier, "Selected: copy it yourself");
  }
  setTimeout(() => fill(copier, "Copy"), 3000);
}
