// Keeps what was typed and clicked through a reload.

import type { State } from "./state.ts";

type Kept = Pick<State, "settings" | "clicks">;

const KEY = "inline-opt-playground-1";
/** A tab's own copy comes first, so that two tabs don't trade settings. A new tab takes the latest. */
const STORES = ["sessionStorage", "localStorage"] as const;
/** Each click holds the text twice, and storage is small. */
const MAX_CLICKS = 20;

export function restore(): Partial<Kept> {
  try {
    const [json = "{}"] = STORES.flatMap((store) => window[store].getItem(KEY) ?? []);
    const { settings, clicks } = JSON.parse(json) as Partial<Kept>;
    const isWhole = typeof settings?.text === "string" && typeof settings.profile === "string" && Array.isArray(clicks);
    return isWhole ? { settings, clicks } : {};
  } catch {
    return {};
  }
}

/** Tells whether it worked: a browser may forbid storage, or have no room. */
export function keep({ settings, clicks }: Kept): boolean {
  try {
    for (const store of STORES)
      window[store].setItem(KEY, JSON.stringify({ settings, clicks: clicks.slice(-MAX_CLICKS) }));
    return true;
  } catch {
    return false;
  }
}
