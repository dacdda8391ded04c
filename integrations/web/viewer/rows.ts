// A list of any length, with elements only for the rows in sight.

import { h } from "./dom.ts";

/** Browsers cap an element's height. Past this, a pixel of scrolling moves more than a pixel of rows. */
const MAX_HEIGHT = 8_000_000;

interface Design {
  label: string;
  rowHeight: number;
  render: (row: number) => HTMLElement;
  /** Makes it a list box. */
  onSelect?: (row: number) => void;
}

let lists = 0;

export class Rows {
  readonly element: HTMLElement;
  readonly #design: Design;
  readonly #id = `rows-${lists++}`;
  readonly #visible = h("div", "rows-visible");
  readonly #extent = h("div", "rows-extent", this.#visible);
  #count = 0;
  #selected = -1;

  constructor(design: Design) {
    this.#design = design;
    const role = design.onSelect ? "listbox" : "region";
    this.element = h("div", { className: "rows", tabIndex: 0, role, ariaLabel: design.label }, this.#extent);
    this.element.onscroll = () => this.#draw();
    if (design.onSelect) this.element.onkeydown = (event) => this.#onKey(event);
    new ResizeObserver(() => this.#draw()).observe(this.element);
  }

  /** Starts over with other rows. */
  reset(count: number, selected = -1): void {
    [this.#count, this.#selected] = [count, selected];
    this.#extent.style.height = `${Math.min(count * this.#design.rowHeight, MAX_HEIGHT)}px`;
    this.#reveal(Math.max(selected, 0));
  }

  #select(row: number): void {
    this.#selected = row;
    this.#reveal(row);
    this.#design.onSelect?.(row);
  }

  #onKey(event: KeyboardEvent): void {
    const page = Math.floor(this.element.clientHeight / this.#design.rowHeight);
    const steps = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, Home: -Infinity, End: Infinity };
    const step = (steps as Record<string, number | undefined>)[event.key];
    if (step === undefined || this.#count === 0) return;
    event.preventDefault();
    this.#select(Math.min(Math.max(this.#selected + step, 0), this.#count - 1));
  }

  /** Pixels of rows for each pixel of scrolling. */
  #scale(): number {
    const [full, window] = [this.#count * this.#design.rowHeight, this.element.clientHeight];
    return full > MAX_HEIGHT ? (full - window) / (MAX_HEIGHT - window) : 1;
  }

  #reveal(row: number): void {
    const [{ element }, { rowHeight }, scale] = [this, this.#design, this.#scale()];
    const lowest = (row + 1) * rowHeight - element.clientHeight;
    element.scrollTop = Math.min(Math.max(element.scrollTop * scale, lowest), row * rowHeight) / scale;
    this.#draw();
  }

  #draw(): void {
    const { rowHeight, render, onSelect } = this.#design;
    const { scrollTop, clientHeight } = this.element;
    const top = scrollTop * this.#scale();
    const first = Math.floor(top / rowHeight);
    const end = Math.min(Math.ceil((top + clientHeight) / rowHeight) + 1, this.#count);
    const rows = Array.from({ length: end - first }, (_, offset) => {
      const [index, row] = [first + offset, render(first + offset)];
      row.style.height = `${rowHeight}px`;
      if (!onSelect) return row;
      return Object.assign(row, {
        id: `${this.#id}-${index}`,
        role: "option",
        ariaSelected: String(index === this.#selected),
        ariaPosInSet: String(index + 1),
        ariaSetSize: String(this.#count),
        onclick: () => this.#select(index),
      });
    });
    this.#visible.style.top = `${scrollTop - (top - first * rowHeight)}px`;
    this.#visible.replaceChildren(...rows);
    if (onSelect) this.element.setAttribute("aria-activedescendant", `${this.#id}-${this.#selected}`);
  }
}
