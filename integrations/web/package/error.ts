/**
 * Whose fault it is: the settings', the recorded profile's, the module's, the memory limit's, the network's, or ours.
 * `refused` is for settings that this module can't meet, such as a `host`.
 */
export type ErrorKind = "settings" | "profile" | "module" | "refused" | "memory" | "load" | "internal";

/** Why a module could not be optimized, in the words of the native binary. */
export class OptimizeError extends Error {
  override name = "OptimizeError";
  readonly kind: ErrorKind;
  /** For a mistake in a text of settings, its line, from 1. */
  readonly line: number | undefined;

  constructor(kind: ErrorKind, message: string, line?: number) {
    super(message);
    this.kind = kind;
    this.line = line;
  }
}
