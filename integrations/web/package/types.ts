export interface Options {
  /** The text of an inline.toml or a Cargo.toml. Of several files, the later one wins. */
  config?: string | SettingsFile[];
  /** The cargo profile whose table of settings applies. */
  profile?: string;
  preset?: "size" | "balanced" | "speed";
  /** The size that counts: the file's, or its size once compressed. */
  goal?: "size" | "gzip" | "brotli";
  /** Each is `KEY=VALUE`, as after `--set`, and beats `config`. */
  set?: string[];
  /** A profile that `inline-opt record` wrote. */
  pgo?: Uint8Array | ArrayBuffer;
  /** The report's `input`. */
  name?: string;
  /** With `false`, the report lists no decisions, which saves time and memory. */
  decisions?: boolean;
  /** Called as the work goes on. If it throws, the run ends with that error. */
  onProgress?: (progress: Progress) => void;
}

export interface SettingsFile {
  /** What errors call it. */
  name: string;
  text: string;
}

export interface Progress {
  /** A word to show, such as `inlining`. Stages come round more than once. */
  stage: string;
  /** Functions finished in this stage. */
  done: number;
  total: number;
}

export interface Optimized {
  wasm: Uint8Array<ArrayBuffer>;
  report: Report;
}

/** What the native `--report FILE.json` writes, without `output`. Fields may be added. */
export interface Report {
  format: "inline-opt-report";
  version: 1;
  optimizer: string;
  input: string;
  code_before: number;
  code_after: number;
  calls_inlined: number;
  /** Whether the assumptions about the stack in linear memory were used, and why. */
  shadow_stack: { assumed: boolean; reason: string; text: string };
  warnings: string[];
  hint_conflicts: HintConflict[];
  /** The output's functions, with the bytes of each body. Left out with the decisions. */
  functions?: { name: string; size: number; heat?: number }[];
  decisions: Decision[];
}

/** Two functions with the same code and different branch hints. */
export interface HintConflict {
  first: string;
  second: string;
  branches: number;
  merged: boolean;
  dropped: boolean;
}

/** The verdict on one call in one round: inline if `growth + penalty - benefit <= threshold`. */
export interface Decision {
  caller: string;
  callee: string;
  site: number;
  /** The input's call that this one is or is a copy of; `null` if that was not a direct call. */
  origin: InputSite | null;
  round: number;
  pass: string;
  pass_round: number;
  inlined: boolean;
  verdict: "inlined" | "not-worth-it" | "impossible";
  reason: string;
  last_call: boolean;
  tried: boolean;
  growth: number;
  freed: number;
  penalty: number;
  benefit: number;
  threshold: number;
  removed: { calls: number; allocs: number; prims: number; branches: number; indirect: number };
  frequency: number;
  in_loop: boolean;
  toplevel: boolean;
  /** The least `bisect` that lets the call through. */
  number: number | null;
}

export interface InputSite {
  caller: string;
  callee: string;
  caller_index: number;
  callee_index: number;
  site: number;
}
