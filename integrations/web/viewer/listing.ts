// The text of one function, before or after, in which each call is a link.

import { fill, h } from "./dom.ts";
import { counted } from "./format.ts";
import { functionLink } from "./links.ts";
import { Memo } from "./memo.ts";
import type { Router } from "./route.ts";
import { Rows } from "./rows.ts";
import { type Side, type Sizes, type TextSource, type View, indexOn } from "./view.ts";

const ABSENT = {
  before: "It is new: it holds code that several functions had in common.",
  after: "It is gone: inlined everywhere, merged with another, or unused.",
};

/** What comes before a function's index, the index, and the rest of the line. */
const REFERENCE = /^(\s*(?:call|return_call|ref\.func) |\s*\(func )(?:\(;)?(\d+)(?:;\))?(.*)$/;

export class Listing {
  readonly element: HTMLElement;
  readonly #side: Side;
  readonly #router: Router;
  readonly #heading = h("h3", "");
  readonly #message = h("p", "empty");
  readonly #rows: Rows;
  /** Of the functions in the view, by their indices on this side. */
  readonly #places = new Memo(
    (view: View) => new Map(view.functions.map((it, place) => [indexOn(this.#side, it), place])),
  );
  /** How far each function's text was scrolled, so that Back returns to the call that was followed. */
  readonly #offsets = new WeakMap<Sizes, number>();
  #shown?: Sizes;
  #view!: View;
  #lines: string[] = [];
  /** Only the latest request's answer is shown. */
  #requests = 0;

  constructor(side: Side, router: Router) {
    [this.#side, this.#router] = [side, router];
    this.#rows = new Rows({ label: `Text ${side}`, rowHeight: 18, render: (row) => this.#line(this.#lines[row]) });
    this.element = h("div", "listing", this.#heading, this.#message, this.#rows.element);
    this.#rows.element.addEventListener("scroll", () => {
      if (this.#shown) this.#offsets.set(this.#shown, this.#rows.element.scrollTop);
    });
  }

  async show(view: View, place: number, source: TextSource): Promise<void> {
    const [side, request, sizes] = [this.#side, ++this.#requests, view.functions[place]];
    const index = indexOn(side, sizes);
    const size = index !== null && h("span", "muted", ` ${counted(sizes[side], "byte")}`);
    [this.#view, this.#shown] = [view, undefined];
    fill(this.#heading, side === "before" ? "Before" : "After", size);
    if (index === null) return this.#set([], ABSENT[side]);
    if (sizes[side] === 0) return this.#set([], "It is imported.");
    this.#set([], "…");
    try {
      const text = await source(side, index);
      if (request !== this.#requests) return;
      this.#set(text.split("\n"), "");
      [this.#shown, this.#rows.element.scrollTop] = [sizes, this.#offsets.get(sizes) ?? 0];
    } catch (error) {
      if (request === this.#requests) this.#set([], `The text can't be shown: ${(error as Error).message}`);
    }
  }

  #set(lines: string[], message: string): void {
    this.#lines = lines;
    fill(this.#message, message);
    [this.#message.hidden, this.#rows.element.hidden] = [!message, !!message];
    this.#rows.reset(lines.length);
  }

  #line(text: string): HTMLElement {
    const operator = text.trimStart().split(" ", 1)[0];
    const isControl = /^(block|loop|if|else|end|br|try|catch|throw|return|unreachable|\(|\))/.test(operator);
    const className = /^(return_)?call/.test(operator) ? "line is-call" : isControl ? "line is-control" : "line";
    const [, start, index, rest] = REFERENCE.exec(text) ?? [];
    const place = this.#places.get(this.#view).get(Number(index));
    if (place === undefined) return h("div", className, text);
    const label = this.#view.labels[place].replace(/^(?!#)/, "$$");
    return h(
      "div",
      className,
      start,
      operator === "(func" ? label : functionLink(this.#view, this.#router, place, label),
      rest,
    );
  }
}
