// Executes the commands of a script that wast2json wrote. Replies with one error for each, which
// is null if all went well, and with each module's profile.

import { readFileSync } from "node:fs";
import { profileOf } from "./profile.mts";
import { serve, withDeadline } from "./serve.mts";

type Value = { type: string; value: string };
type Command = {
  type: string;
  filename: string;
  name?: string;
  as: string;
  text: string;
  action: { type: string; module?: string; field: string; args: Value[] };
  expected: Value[];
};
type Exports = Record<string, any>;

/** V8's words for the spec's traps, where they differ. */
const TRAP_MESSAGES: Record<string, string> = { "integer divide by zero": "by zero" };

function decode({ type, value }: Value): unknown {
  if (value.startsWith("nan:")) return NaN;
  switch (type) {
    case "i32":
      return Number(value) | 0;
    case "i64":
      return BigInt.asIntN(64, BigInt(value));
    case "f32":
      return new Float32Array(Uint32Array.of(Number(value)).buffer)[0];
    case "f64":
      return new Float64Array(BigUint64Array.of(BigInt(value)).buffer)[0];
    default:
      throw new Error(`values of type ${type} are not supported`);
  }
}

class Session {
  registered: Record<string, Exports> = {};
  instances = new Map<string | undefined, Exports>();
  byFile = new Map<string, Exports>();

  invoke({ action }: Command): unknown[] {
    const exported = this.instances.get(action.module)![action.field];
    const result = action.type === "get" ? exported.value : exported(...action.args.map(decode));
    return result === undefined ? [] : [result].flat();
  }

  expectThrow(command: Command, isExpected: (error: any) => boolean): void {
    let results;
    try {
      results = this.invoke(command);
    } catch (error) {
      if (isExpected(error)) return;
      throw error;
    }
    throw new Error(`${command.type}: returned [${results}]`);
  }

  execute(command: Command): void {
    switch (command.type) {
      case "module": {
        this.instances.delete(undefined);
        const module = new WebAssembly.Module(readFileSync(command.filename));
        const { exports } = new WebAssembly.Instance(module, this.registered);
        this.instances.set(undefined, exports).set(command.name, exports);
        this.byFile.set(command.filename, exports);
        return;
      }
      case "register":
        this.registered[command.as] = this.instances.get(command.name)!;
        return;
      case "action":
        this.invoke(command);
        return;
      case "assert_return": {
        const [got, expected] = [this.invoke(command), command.expected.map(decode)];
        if (got.length === expected.length && got.every((v, i) => Object.is(v, expected[i]))) return;
        throw new Error(`expected [${expected}], got [${got}]`);
      }
      case "assert_trap": {
        const message = TRAP_MESSAGES[command.text] ?? command.text;
        return this.expectThrow(
          command,
          (error) => error instanceof WebAssembly.RuntimeError && error.message.includes(message),
        );
      }
      case "assert_exception":
        return this.expectThrow(command, (error) => error instanceof WebAssembly.Exception);
      default:
        throw new Error(`the command ${command.type} is not supported`);
    }
  }
}

await serve(({ commands, milliseconds }: { commands: Command[]; milliseconds: number }) => {
  const session = new Session();
  const errors = commands.map((command) => {
    try {
      withDeadline(milliseconds, () => session.execute(command));
      return null;
    } catch (error) {
      return error instanceof WebAssembly.Exception ? "uncaught exception" : String(error);
    }
  });
  const profiles = commands.map(({ filename }) => profileOf(session.byFile.get(filename) ?? {}));
  return { errors, profiles };
});
