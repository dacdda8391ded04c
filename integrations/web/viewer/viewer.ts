// One run's figures, treemap, calls and functions: the playground's result, and the HTML report.

import type { Steer } from "./call-rule.ts";
import { Calls } from "./calls.ts";
import { fill, h, reveal } from "./dom.ts";
import { capitalized } from "./format.ts";
import { Functions } from "./functions.ts";
import { Router, TABS } from "./route.ts";
import { type Compressed, summary } from "./summary.ts";
import { Treemap } from "./treemap.ts";
import type { TextSource, View } from "./view.ts";

interface Panel {
  element: HTMLElement;
  render(view: View, source: TextSource): void;
}

const TITLES = TABS.map(capitalized);

export class Viewer {
  readonly element: HTMLElement;
  readonly #router = new Router((isJump) => this.#render(isJump));
  readonly #summary = h("div", "summary");
  readonly #tabs = TABS.map((tab, at) =>
    h("button", { role: "tab", onclick: () => this.#router.go({ tab }) }, TITLES[at]),
  );
  readonly #panels: Panel[];
  #run?: { view: View; source: TextSource };

  constructor(steer?: Steer) {
    this.#panels = [new Treemap(this.#router), new Calls(this.#router, steer), new Functions(this.#router)];
    const panels = this.#panels.map((it, at) =>
      Object.assign(it.element, { role: "tabpanel", ariaLabel: TITLES[at], tabIndex: -1 }),
    );
    const tabs = h("div", { className: "tabs", role: "tablist", onkeydown: (it) => this.#onKey(it) }, ...this.#tabs);
    this.element = h("div", "viewer", this.#summary, tabs, ...panels);
  }

  /** After another run on the same module, the same call or function stays chosen. */
  show(view: View, source: TextSource, compressed?: Compressed): void {
    fill(this.#summary, ...summary(view, compressed));
    if (view === this.#run?.view) return;
    this.#run = { view, source };
    this.#router.start(String(view.sizeBefore));
    this.#render(false);
  }

  #render(isJump: boolean): void {
    if (!this.#run) return;
    const chosen = Math.max(
      TABS.findIndex((tab) => tab === this.#router.route.tab),
      0,
    );
    const isFromPanel = this.#panels.some((it) => it.element.contains(document.activeElement));
    for (const [at, tab] of this.#tabs.entries()) {
      Object.assign(tab, { ariaSelected: String(at === chosen), tabIndex: at === chosen ? 0 : -1 });
      this.#panels[at].element.hidden = at !== chosen;
    }
    const panel = this.#panels[chosen];
    panel.render(this.#run.view, this.#run.source);
    if (!isJump || !isFromPanel) return;
    // The link that was followed is gone, and on a phone its target may be off the screen.
    if (!panel.element.contains(document.activeElement)) panel.element.focus({ preventScroll: true });
    reveal(panel.element.querySelector(".detail:not(:has(> .empty))") ?? panel.element);
  }

  #onKey(event: KeyboardEvent): void {
    if ((event.key !== "ArrowRight" && event.key !== "ArrowLeft") || event.altKey || event.metaKey) return;
    const from = this.#tabs.indexOf(event.target as HTMLButtonElement);
    const to = (from + (event.key === "ArrowRight" ? 1 : TABS.length - 1)) % TABS.length;
    this.#router.adjust({ tab: TABS[to] });
    this.#tabs[to].focus();
  }
}
