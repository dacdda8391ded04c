// What can be read from a function's name, be it Rust's, C++'s or another language's.

/** The symbols in an operator's name are no brackets, and neither is an arrow. */
const TOKENS =
  /\boperator(?:\s*(?:\(\)|\[\]|<=>|->\*?|<<=?|>>=?|[<>]=?)|\s[^()]+)|\(anonymous namespace\)|->|::|[<>(){}[\] ]|\w+|./gsu;

interface Segment {
  /** Without generic arguments, parameters and qualifiers. Empty for `<T as Trait>`. */
  name: string;
  text: string;
}

/** The parts of a path. A C++ return type is left out. */
function segmentsOf(name: string): Segment[] {
  let segments = [{ name: "", text: "" }];
  let [depth, isInBraces, isPastParameters] = [0, false, false];
  for (const [token] of name.matchAll(TOKENS)) {
    const last = segments.at(-1)!;
    if (depth === 0 && token === "::") {
      segments.push({ name: "", text: "" });
    } else if (
      depth === 0 &&
      token === " " &&
      !isPastParameters &&
      name.includes("(") &&
      !/operator\W+$/.test(last.text)
    ) {
      segments = [{ name: "", text: "" }];
    } else {
      if (depth === 0) [isInBraces, isPastParameters] = [token === "{", isPastParameters || token === "("];
      if (/^[<({[]$/.test(token)) depth++;
      if (isInBraces || (depth === 0 && last.name === last.text && (token !== " " || !name.includes("("))))
        last.name += token;
      if (/^[>)}\]]$/.test(token)) depth--;
      last.text += token;
    }
  }
  if (depth !== 0) return [{ name, text: name }];
  // Rust's `f::<T>` is `f<T>`.
  if (segments.length > 1 && segments.at(-1)!.text.startsWith("<")) {
    const { text } = segments.pop()!;
    segments.at(-1)!.text += text;
  }
  return segments;
}

/** From the shortest to the whole: `List::fmt`, `<List<T> as Debug>::fmt`, `<a::List<T> as core::fmt::Debug>::fmt`. */
function spellings(name: string): string[] {
  const segments = segmentsOf(name);
  const own = segments.findLastIndex((it) => !it.name.startsWith("{"));
  const kept = segments.slice(Math.max(own - 1, 0));
  const plain = kept.map((it) => it.name || typeIn(it.text)).join("::");
  const detailed = kept.map((it) => withoutPaths(it.text)).join("::");
  // A lone word gains nothing from losing its brackets, and other languages' names are no such paths.
  return segments.length > 1
    ? [plain, detailed, kept.map((it) => it.text).join("::"), name]
    : name.endsWith(")") || name.endsWith(">")
      ? [detailed, name]
      : [name];
}

function withoutPaths(text: string): string {
  return text.replace(/\b(?:\w+::)+(?=\w)/g, "");
}

/** Of `<Type as Trait>` or `<impl Trait for Type>`. */
function typeIn(text: string): string {
  const type = withoutPaths(text).replace(/^<(?:impl (?:.* for )?)?(?:&|mut |dyn )*/, "");
  return /^\w+/.exec(type)?.[0] ?? withoutPaths(text);
}

/**
 * For each name, its shortest spelling that no other name has. Equal names are told apart by their tags.
 */
export function labelsOf(names: string[], tagOf: (place: number) => string): string[] {
  const places = Map.groupBy(names.keys(), (place) => names[place]);
  const choices = [...places.keys()].map((name) => [...new Set(spellings(name))]);
  const uses = new Map<string, number>();
  for (const spelling of choices.flat()) uses.set(spelling, (uses.get(spelling) ?? 0) + 1);
  const labels = [...names];
  for (const [at, [name, bearers]] of [...places].entries()) {
    const label = choices[at].find((it) => uses.get(it) === 1) ?? name;
    for (const place of bearers) {
      const tag = bearers.length > 1 ? tagOf(place) : "";
      labels[place] = tag && tag !== label ? `${label} ${tag}` : label;
    }
  }
  return labels;
}
