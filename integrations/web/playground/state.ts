// All that the page knows, as one value. `render.ts` shows it, and `actions.ts` changes it.

import type { Progress } from "../package/types.ts";
import type { CallRule } from "../viewer/call-rule.ts";
import type { Compressed } from "../viewer/summary.ts";
import type { TextSource, View } from "../viewer/view.ts";
import type { Values } from "./fields.ts";

export interface Settings {
  text: string;
  /** The cargo profile, as typed. Blank for none. */
  profile: string;
}

/** Everything that decides the output's bytes. */
export interface Job {
  module: File;
  settings: Settings;
  pgo?: File;
}

export interface Result {
  job: Job;
  output: Blob;
  view: View;
  source: TextSource;
  compressed: Compressed;
}

export interface Check {
  mistake?: { message: string; line?: number };
  /** The path of the recorded profile that the settings name. */
  pgo?: string | null;
  unusedProfiles?: string[];
  /** For the form. A text with a mistake has none. */
  values?: Values;
}

/** A click on Force or Forbid. */
export interface Click {
  label: string;
  /** The settings' text. */
  before: string;
  after: string;
  /** Takes the click back from a text that has been edited since. */
  reverse: CallRule;
}

export type Activity =
  | { kind: "idle"; note: string }
  /** A task may change the state only while it is the activity. */
  | { kind: "busy"; task: AbortController; progress: Progress }
  | { kind: "failed"; message: string };

export interface State {
  module?: File;
  settings: Settings;
  pgo?: File;
  clicks: Click[];
  check: Check;
  activity: Activity;
  /** Of the last run that ended well. */
  result?: Result;
}

export class Store {
  #state: State;
  readonly #onChange: (state: State) => void;

  constructor(state: State, onChange: (state: State) => void) {
    [this.#state, this.#onChange] = [state, onChange];
  }

  get state(): State {
    return this.#state;
  }

  update(change: Partial<State>): void {
    this.#state = { ...this.#state, ...change };
    this.#onChange(this.#state);
  }
}

/** How the result differs from what is on the screen; `undefined` if it is up to date. */
export function staleness({ result, module, settings, pgo }: State): string | undefined {
  if (!result) return undefined;
  const { job } = result;
  if (job.module !== module) {
    return job.module.name === module?.name
      ? "the file has been chosen again"
      : `it is of ${job.module.name}, not ${module?.name}`;
  }
  if (job.settings.text !== settings.text) return "the settings have changed";
  if (job.settings.profile.trim() !== settings.profile.trim()) return "the cargo profile has changed";
  return job.pgo === pgo ? undefined : "the recorded profile has changed";
}
