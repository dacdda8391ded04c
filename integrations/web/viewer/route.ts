// What the viewer shows, kept in the address so that Back, a reload and a copied link all work.

import { h } from "./dom.ts";

export const TABS = ["sizes", "calls", "functions"] as const;

/** Anyone can edit an address, so each panel takes a value that it doesn't know for the default. */
const START = {
  tab: "sizes",
  /** The input's size. Places mean nothing in another module. */
  module: "",

  side: "after",
  crate: "",
  part: "",

  callSearch: "",
  callKind: "all",
  callOrder: "callee",
  /** Only the calls to and from the function at this place. */
  callsOf: "",
  call: "",

  functionSearch: "",
  functionOrder: "after",
  /** Only the functions of one tile of the treemap. */
  tile: "",
  function: "",
};

export type Route = typeof START;

/** Browsers refuse a flood of changes to the address, as from a key held down. */
const SAVE_INTERVAL_MS = 350;

export class Router {
  #route = START;
  #module = "";
  #timer?: ReturnType<typeof setTimeout>;
  #isSaved = true;
  readonly #onChange: (isJump: boolean) => void;

  constructor(onChange: (isJump: boolean) => void) {
    this.#onChange = onChange;
    addEventListener("popstate", () => {
      this.#isSaved = true;
      this.#read();
      onChange(true);
    });
  }

  get route(): Route {
    return this.#route;
  }

  start(module: string): void {
    this.#save();
    this.#module = module;
    this.#read();
  }

  /** Moves on to another view, from which Back returns. */
  go(change: Partial<Route>): void {
    this.#save();
    const before = address(this.#route);
    this.#route = { ...this.#route, ...change };
    if (address(this.#route) !== before) history.pushState(null, "", address(this.#route));
    this.#onChange(true);
  }

  /** Adjusts this view, as typing or choosing a row does. */
  adjust(change: Partial<Route>): void {
    [this.#route, this.#isSaved] = [{ ...this.#route, ...change }, false];
    if (this.#timer === undefined) this.#saveNowAndThen();
    this.#onChange(false);
  }

  link(text: string, change: Partial<Route>, className = ""): HTMLAnchorElement {
    const onclick = (event: MouseEvent) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      this.go(change);
    };
    return h("a", { href: address({ ...START, module: this.#module, ...change }), className, onclick }, text);
  }

  #read(): void {
    const given = new URLSearchParams(location.hash.slice(1));
    const isForThisModule = given.get("module") === this.#module;
    const known = [...given].filter(([key]) => Object.hasOwn(START, key) && (isForThisModule || key === "tab"));
    this.#route = { ...START, ...Object.fromEntries(known), module: this.#module };
  }

  #saveNowAndThen(): void {
    this.#timer = this.#isSaved ? undefined : setTimeout(() => this.#saveNowAndThen(), SAVE_INTERVAL_MS);
    this.#save();
  }

  #save(): void {
    if (!this.#isSaved) history.replaceState(null, "", address(this.#route));
    this.#isSaved = true;
  }
}

/** The way to one function's text. */
export function toFunction(place: number): Partial<Route> {
  return { tab: "functions", function: String(place), functionSearch: "", tile: "" };
}

/** `value` if it is one of the keys, or else the first. */
export function choice<Key extends string>(choices: Record<Key, unknown>, value: string): Key {
  return (Object.hasOwn(choices, value) ? value : Object.keys(choices)[0]) as Key;
}

/** The place in a list of this length that `value` names, or -1. */
export function placeIn(length: number, value: string): number {
  return /^\d+$/.test(value) && Number(value) < length ? Number(value) : -1;
}

function address(route: Route): string {
  return `#${new URLSearchParams(Object.entries(route).filter(([key, value]) => value !== START[key as keyof Route]))}`;
}
