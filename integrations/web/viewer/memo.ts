/** Calls a function again only when its arguments have changed. */
export class Memo<Arguments extends unknown[], Result> {
  readonly #compute: (...args: Arguments) => Result;
  #last?: { args: Arguments; result: Result };

  constructor(compute: (...args: Arguments) => Result) {
    this.#compute = compute;
  }

  get(...args: Arguments): Result {
    if (!this.#last?.args.every((it, at) => it === args[at])) this.#last = { args, result: this.#compute(...args) };
    return this.#last.result;
  }
}
