// The text of one function, before or after.

import { fill, h } from "./dom.ts";
import { counted } from "./format.ts";
import { Rows } from "./rows.ts";
import { type Side, type Sizes, type TextSource, indexOn } from "./view.ts";

const ABSENT = {
  before: "It is new: it holds the code of several similar functions.",
  after: "It is gone: inlined everywhere, merged with another, or unused.",
};

export class Listing {
  readonly element: HTMLElement;
  readonly #side: Side;
  readonly #heading = h("h3", "");
  readonly #message = h("p", "empty");
  readonly #rows: Rows;
  #lines: string[] = [];
  /** Only the latest request's answer is shown. */
  #requests = 0;

  constructor(side: Side) {
    this.#side = side;
    this.#rows = new Rows({ label: `Text ${side}`, rowHeight: 18, render: (row) => line(this.#lines[row]) });
    this.element = h("div", "listing", this.#heading, this.#message, this.#rows.element);
  }

  async show(sizes: Sizes, source: TextSource): Promise<void> {
    const [side, request] = [this.#side, ++this.#requests];
    const index = indexOn(side, sizes);
    const size = index !== null && h("span", "muted", ` ${counted(sizes[side], "byte")}`);
    fill(this.#heading, side === "before" ? "Before" : "After", size);
    if (index === null) return this.#set([], ABSENT[side]);
    if (sizes[side] === 0) return this.#set([], "It is imported.");
    this.#set([], "…");
    try {
      const text = await source(side, index);
      if (request === this.#requests) this.#set(text.split("\n"), "");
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
}

function line(text: string): HTMLElement {
  const operator = text.trimStart().split(" ", 1)[0];
  if (/^(return_)?call/.test(operator)) return h("div", "line is-call", text);
  const isControl = /^(block|loop|if|else|end|br|try|catch|throw|return|unreachable|\(|\))/.test(operator);
  return h("div", isControl ? "line is-control" : "line", text);
}
