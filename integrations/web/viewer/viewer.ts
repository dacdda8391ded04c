// One run's figures, treemap, calls and functions: the playground's result, and the HTML report.

import type { CallRule } from "./call-detail.ts";
import { Calls } from "./calls.ts";
import { fill, h } from "./dom.ts";
import { Functions } from "./functions.ts";
import { summary } from "./summary.ts";
import { Treemap } from "./treemap.ts";
import type { TextSource, View } from "./view.ts";

const TABS = ["Sizes", "Calls", "Functions"] as const;

export class Viewer {
  readonly element: HTMLElement;
  readonly #summary = h("div", "summary");
  readonly #tabs = TABS.map((name) => h("button", { role: "tab", onclick: () => this.#open(name) }, name));
  readonly #panels: { Sizes: Treemap; Calls: Calls; Functions: Functions };

  constructor(steer?: (rule: CallRule) => void) {
    const openFunction = (place: number) => this.#open("Functions").open(place);
    this.#panels = {
      Sizes: new Treemap(openFunction),
      Calls: new Calls({ openFunction, steer }),
      Functions: new Functions((name) => this.#open("Calls").search(name)),
    };
    const panels = TABS.map((name) => Object.assign(this.#panels[name].element, { role: "tabpanel", ariaLabel: name }));
    const tabs = h("div", { className: "tabs", role: "tablist", onkeydown: (it) => this.#onKey(it) }, ...this.#tabs);
    this.element = h("div", "viewer", this.#summary, tabs, ...panels);
    this.#open("Sizes");
  }

  show(view: View, source: TextSource, isSameModule = false): void {
    fill(this.#summary, ...summary(view));
    this.#panels.Sizes.show(view);
    this.#panels.Calls.show(view, isSameModule);
    this.#panels.Functions.show(view, source, isSameModule);
  }

  #open<Name extends (typeof TABS)[number]>(chosen: Name) {
    for (const [index, name] of TABS.entries()) {
      Object.assign(this.#tabs[index], { ariaSelected: String(name === chosen), tabIndex: name === chosen ? 0 : -1 });
      this.#panels[name].element.hidden = name !== chosen;
    }
    return this.#panels[chosen];
  }

  #onKey(event: KeyboardEvent): void {
    if (event.key !== "ArrowRight" && event.key !== "ArrowLeft") return;
    const from = this.#tabs.indexOf(event.target as HTMLButtonElement);
    const to = (from + (event.key === "ArrowRight" ? 1 : TABS.length - 1)) % TABS.length;
    this.#open(TABS[to]);
    this.#tabs[to].focus();
  }
}
