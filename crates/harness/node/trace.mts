// Records a module's trace, in the form of `src/oracle/trace.rs`. The stubs follow
// `src/oracle/stubs.rs`; their values differ, since traces of two engines are never compared.

import { profileOf } from "./profile.mts";
import { missedDeadline, serve, withDeadline } from "./serve.mts";

type RefType = "funcref" | "externref";
type ValType = RefType | "i32" | "i64" | "f32" | "f64" | "v128";
type Stub = WebAssembly.ImportValue | WebAssembly.Tag;
type Import = { module: string; name: string } & (
  | { kind: "func"; results: string[] }
  | { kind: "tag"; params: ValType[] }
  | { kind: "global"; type: ValType; mutable: boolean }
  | { kind: "memory"; initial: number; maximum: number | null; shared: boolean }
  | { kind: "table"; type: RefType; initial: number; maximum: number | null }
);
type Call = { label: string; export: string; args: [type: string, text: string][] };
type Request = { wasm: number[]; imports: Import[]; calls: Call[]; milliseconds: number };
type Outcome = Record<string, string>;
type Levels = { start: number; at_imports: number[]; lowest: number; end: number };
type Step = { label: string; events: string[]; outcome: Outcome; levels?: Levels };
type Trace = { steps: Step[]; profile: string[] | null };

const ROW = 16;
const PAGE = 4096;
const WATCHED_IMPORT_CALLS = 64;
const LONGEST_PAYLOAD = 8;
const IMPORTED_STACK_TOP = 0x1f000;
const TAKES_ADDRESS = ["host.poke", "host.read", "host.read_through", "host.write"];
const CALLS_BACK = ["host.call_back", "host.attempt"];
// What `src/oracle/shadow_stack/probe.rs` adds to a module.
const POINTER = "oracle:pointer";
const LOWEST = "oracle:lowest";
const hostTag = new WebAssembly.Tag({ parameters: [] });

function parse(type: string, text: string): unknown {
  if (type === "i64") return BigInt(text);
  if (type.endsWith("ref")) return null;
  return Number(text.replace("inf", "Infinity"));
}

function jsType(type: RefType): WebAssembly.TableKind;
function jsType(type: ValType): WebAssembly.ValueType;
function jsType(type: ValType): WebAssembly.ValueType {
  return type === "funcref" ? "anyfunc" : type;
}

class Run {
  steps: Step[] = [];
  events: string[] = [];
  watched = new Map<string, unknown>();
  lastBytes = new Map<string, Buffer>();
  lastText = new Map<string, string>();
  functions: unknown[] = [];
  importCalls = 0;
  importCallsInStep = 0;
  gauge?: { pointer: WebAssembly.Global; lowest: WebAssembly.Global };
  levelsAtImports: number[] = [];

  show = (value: unknown): string => {
    if (Array.isArray(value)) return value.map(this.show).join(" ");
    if (value === undefined) return "";
    if (Object.is(value, -0)) return "-0";
    if (Number.isNaN(value)) return "nan";
    if (typeof value === "function") {
      if (!this.functions.includes(value)) this.functions.push(value);
      return `func#${this.functions.indexOf(value)}`;
    }
    if (typeof value === "object" && value !== null) return "object";
    return String(value).replace("Infinity", "inf");
  };

  noteText(place: string, text: string): void {
    if (this.lastText.get(place) !== text) this.events.push(`${place} = ${text}`);
    this.lastText.set(place, text);
  }

  noteMemory(name: string, now: Buffer): void {
    this.noteText(`size of ${name}`, String(now.length));
    let last = this.lastBytes.get(name);
    if (last?.length !== now.length) {
      const grown = Buffer.alloc(now.length);
      last?.copy(grown);
      this.lastBytes.set(name, (last = grown));
    }
    for (let page = 0; page < now.length; page += PAGE) {
      if (now.compare(last, page, page + PAGE, page, page + PAGE) === 0) continue;
      for (let at = page; at < page + PAGE; at += ROW) {
        if (now.compare(last, at, at + ROW, at, at + ROW) === 0) continue;
        this.events.push(`${name}[0x${at.toString(16)}] = ${now.toString("hex", at, at + ROW)}`);
      }
      now.copy(last, page, page, page + PAGE);
    }
  }

  noteChanges(): void {
    for (const [name, item] of this.watched) {
      if (item instanceof WebAssembly.Memory) this.noteMemory(name, Buffer.from(item.buffer));
      if (item instanceof WebAssembly.Global) this.noteText(name, this.show(item.value));
      if (item instanceof WebAssembly.Table) {
        for (let i = 0; i < item.length; i++) this.noteText(`${name}[${i}]`, this.show(item.get(i)));
      }
    }
  }

  useAddress(name: string, address: number, size: number): void {
    if (name === "host.write") this.importCalls++;
    for (const item of this.watched.values()) {
      if (!(item instanceof WebAssembly.Memory)) continue;
      const memory = Buffer.from(item.buffer);
      const isIndirect = name === "host.read_through";
      if (isIndirect && address + 4 > memory.length) continue;
      const start = isIndirect ? memory.readUInt32LE(address) : address;
      const bytes = memory.subarray(start, start + size);
      if (name === "host.poke") memory[address]++;
      else if (name === "host.write") bytes.set(bytes.map((_, i) => (this.importCalls + i) * 37));
      else this.events.push(`the host reads [${bytes.toString("hex")}]`);
    }
  }

  fill(address: number, byte: number, size: number): void {
    for (const item of this.watched.values()) {
      if (item instanceof WebAssembly.Memory) new Uint8Array(item.buffer).fill(byte, address, address + size);
    }
  }

  callImport(name: string, args: unknown[], results: string[]): unknown {
    if (this.gauge) this.levelsAtImports.push(this.gauge.pointer.value >>> 0);
    if (this.importCallsInStep++ < WATCHED_IMPORT_CALLS) this.noteChanges();
    this.events.push(`${name}(${this.show(args)})`);
    if (TAKES_ADDRESS.includes(name)) {
      this.useAddress(name, (args[0] as number) >>> 0, (args[1] as number) >>> 0);
    }
    if (name === "host.fill") this.fill(...(args as [number, number, number]));
    const table = this.watched.get("callbacks");
    const callback = table instanceof WebAssembly.Table ? table.get(0) : this.watched.get("callback");
    if (CALLS_BACK.includes(name) && typeof callback === "function") {
      try {
        return callback(...args);
      } catch (error) {
        const isFailure = error instanceof WebAssembly.Exception || error instanceof WebAssembly.RuntimeError;
        if (name !== "host.attempt" || !isFailure) throw error;
        this.events.push("the host catches");
      }
    }
    if (name === "host.throw") throw new WebAssembly.Exception(hostTag, []);
    const values = results.map((type) => parse(type, String((++this.importCalls * 5) % 8)));
    return values.length === 1 ? values[0] : values;
  }

  stub(name: string, wanted: Import): Stub {
    switch (wanted.kind) {
      case "func":
        return (...args: unknown[]) => this.callImport(name, args, wanted.results);
      case "tag":
        return new WebAssembly.Tag({ parameters: wanted.params.map(jsType) });
      case "global": {
        const type = { value: jsType(wanted.type), mutable: wanted.mutable };
        const value = wanted.name === "__stack_pointer" ? IMPORTED_STACK_TOP : 3;
        return new WebAssembly.Global(type, parse(wanted.type, String(value)));
      }
      case "table": {
        const limits = { initial: wanted.initial, maximum: wanted.maximum ?? undefined };
        return new WebAssembly.Table({ element: jsType(wanted.type), ...limits }, null);
      }
      case "memory": {
        const memory = new WebAssembly.Memory({ ...wanted, maximum: wanted.maximum ?? undefined });
        new Uint8Array(memory.buffer).fill(0xaa);
        this.lastBytes.set(name, Buffer.alloc(memory.buffer.byteLength, 0xaa));
        return memory;
      }
    }
  }

  showException(exception: WebAssembly.Exception): string {
    for (const [name, tag] of this.watched) {
      if (!(tag instanceof WebAssembly.Tag && exception.is(tag))) continue;
      const payload = [];
      try {
        while (payload.length < LONGEST_PAYLOAD) payload.push(exception.getArg(tag, payload.length));
      } catch (error) {
        // A tag doesn't tell its arity: reading past the end is the way to find it.
        if (!(error instanceof RangeError)) throw error;
      }
      return `${name} ${this.show(payload)}`;
    }
    return exception.is(hostTag) ? "host" : "private";
  }

  outcomeOf(error: unknown): Outcome {
    if (error instanceof WebAssembly.Exception) return { Threw: this.showException(error) };
    if (error instanceof WebAssembly.RuntimeError) {
      return { Trapped: error.message.replace(/^WebAssembly.Instance\(\): /, "") };
    }
    if (error instanceof RangeError) return { Exhausted: "stack" };
    if (missedDeadline(error)) return { Exhausted: "fuel" };
    throw error;
  }

  step(label: string, milliseconds: number, job: () => unknown): Outcome {
    let outcome: Outcome;
    this.importCallsInStep = 0;
    const gauge = this.gauge;
    const start = gauge ? (gauge.lowest.value = gauge.pointer.value) >>> 0 : 0;
    try {
      outcome = { Returned: this.show(withDeadline(milliseconds, job)) };
    } catch (error) {
      outcome = this.outcomeOf(error);
    }
    this.noteChanges();
    const levels = gauge && {
      start,
      at_imports: this.levelsAtImports.splice(0),
      lowest: gauge.lowest.value >>> 0,
      end: gauge.pointer.value >>> 0,
    };
    this.steps.push({ label, events: this.events.splice(0), outcome, levels });
    return outcome;
  }
}

function trace({ wasm, imports, calls, milliseconds }: Request): Trace {
  const run = new Run();
  const module = new WebAssembly.Module(new Uint8Array(wasm));
  const stubs: Record<string, Record<string, Stub>> = {};
  for (const wanted of imports) {
    const name = `${wanted.module}.${wanted.name}`;
    run.watched.set(name, ((stubs[wanted.module] ??= {})[wanted.name] ??= run.stub(name, wanted)));
  }
  run.noteChanges();
  run.events = [];

  let exports: Record<string, any> = {};
  const started = run.step("start", milliseconds, () => {
    // TypeScript's library leaves tags out of what can be imported.
    exports = new WebAssembly.Instance(module, stubs as WebAssembly.Imports).exports;
    for (const [name, item] of Object.entries(exports)) {
      if (name === POINTER || name === LOWEST) continue;
      run.watched.set(name, item);
      if (typeof item === "function") run.noteText(name, run.show(item));
    }
  });
  if (!("Returned" in started)) return { steps: run.steps, profile: null };
  if (POINTER in exports) run.gauge = { pointer: exports[POINTER], lowest: exports[LOWEST] };
  for (const call of calls) {
    const args = call.args.map(([type, text]) => parse(type, text));
    if ("Exhausted" in run.step(call.label, milliseconds, () => exports[call.export](...args))) break;
  }
  return { steps: run.steps, profile: profileOf(exports) };
}

await serve((request: Request) => {
  try {
    return { Ok: trace(request) };
  } catch (error) {
    return { Err: String(error) };
  }
});
