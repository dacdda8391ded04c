// A list of any length, with elements only for the rows in sight.

import { h, onResize } from "./dom.ts";

/** Browsers cap an element's height. Past this, a pixel of scrolling moves more than a pixel of rows. */
const MAX_HEIGHT = 8_000_000;

interface Design {
  label: string;
  rowHeight: number;
  render: (row: number) => HTMLElement;
  /** Makes it a list box. */
  onSelect?: (row: number) => void;
  /** Follows `onSelect`, if the choice was not made with a key. */
  onClick?: () => void;
}

let lists = 0;

export class Rows {
  readonly element: HTMLElement;
  readonly #design: Design;
  readonly #id = `rows-${lists++}`;
  readonly #visible = h("div", "rows-visible");
  readonly #extent = h("div", "rows-extent", this.#visible);
  /** The rows in sight. Scrolling keeps those that stay, so a link in one keeps the focus. */
  readonly #drawn = new Map<number, HTMLElement>();
  #count = 0;
  #selected = -1;

  constructor(design: Design) {
    this.#design = design;
    const role = design.onSelect ? "listbox" : "region";
    this.element = h("div", { className: "rows", tabIndex: 0, role, ariaLabel: design.label }, this.#extent);
    this.element.onscroll = () => this.#draw();
    if (design.onSelect) this.element.onkeydown = (event) => this.#onKey(event);
    onResize(this.element, () => this.#draw());
  }

  /** Starts over with other rows. */
  reset(count: number): void {
    [this.#count, this.#selected] = [count, -1];
    this.#drawn.clear();
    this.#visible.replaceChildren();
    this.#extent.style.height = `${Math.min(count * this.#design.rowHeight, MAX_HEIGHT)}px`;
    this.scrollTo(0);
  }

  /** With -1, no row is selected. */
  select(row: number): void {
    const isOther = row !== this.#selected;
    this.#selected = row;
    if (isOther && row >= 0) this.scrollTo(row);
    else this.#draw();
  }

  #onKey(event: KeyboardEvent): void {
    const page = Math.floor(this.element.clientHeight / this.#design.rowHeight);
    const steps = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, Home: -Infinity, End: Infinity };
    const step = (steps as Record<string, number | undefined>)[event.key];
    if (step === undefined || this.#count === 0) return;
    event.preventDefault();
    this.#design.onSelect?.(Math.min(Math.max(this.#selected + step, 0), this.#count - 1));
  }

  /** Pixels of rows for each pixel of scrolling. */
  #scale(): number {
    const [full, window] = [this.#count * this.#design.rowHeight, this.element.clientHeight];
    return full > MAX_HEIGHT ? (full - window) / (MAX_HEIGHT - window) : 1;
  }

  /** Scrolls no further than it takes to show the row. */
  scrollTo(row: number): void {
    const [{ element }, { rowHeight }, scale] = [this, this.#design, this.#scale()];
    const lowest = (row + 1) * rowHeight - element.clientHeight;
    element.scrollTop = Math.min(Math.max(element.scrollTop * scale, lowest), row * rowHeight) / scale;
    this.#draw();
  }

  #draw(): void {
    const { rowHeight, onSelect } = this.#design;
    const { scrollTop, clientHeight } = this.element;
    const top = Math.max(scrollTop, 0) * this.#scale();
    const first = Math.floor(top / rowHeight);
    const end = Math.min(Math.ceil((top + clientHeight) / rowHeight) + 1, this.#count);
    for (const [index, row] of this.#drawn) {
      if (index >= first && index < end) continue;
      row.remove();
      this.#drawn.delete(index);
    }
    for (let index = end - 1; index >= first; index--) {
      if (!this.#drawn.has(index)) {
        this.#drawn.set(index, this.#visible.insertBefore(this.#create(index), this.#drawn.get(index + 1) ?? null));
      }
      if (onSelect) this.#drawn.get(index)!.ariaSelected = String(index === this.#selected);
    }
    this.#visible.style.top = `${Math.max(scrollTop, 0) - (top - first * rowHeight)}px`;
    if (onSelect) this.element.setAttribute("aria-activedescendant", `${this.#id}-${this.#selected}`);
  }

  #create(index: number): HTMLElement {
    const { rowHeight, render, onSelect, onClick } = this.#design;
    const row = render(index);
    row.style.height = `${rowHeight}px`;
    if (!onSelect) return row;
    return Object.assign(row, {
      id: `${this.#id}-${index}`,
      role: "option",
      ariaPosInSet: String(index + 1),
      ariaSetSize: String(this.#count),
      onclick: () => {
        onSelect(index);
        onClick?.();
      },
    });
  }
}
