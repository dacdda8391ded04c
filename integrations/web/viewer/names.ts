// What can be read from a function's name.

/** A Rust crate or a C++ namespace, or else the start of a path, as Go and AssemblyScript write them. */
export function crateOf(name: string): string {
  if (/^#\d+$/.test(name)) return "(no name)";
  return (/\b(\w+)::/.exec(name) ?? /^([\w~-]+)[./]/.exec(name))?.[1] ?? "(other)";
}

/** For narrow places, since paths all start alike: `<a::b::List<T> as core::fmt::Debug>::fmt` is `List::fmt`. */
export function shortName(name: string): string {
  const owner = /^<(?:&|mut |dyn )*([\w:]+)/.exec(name)?.[1] ?? "";
  let depth = 0;
  const isOutside = (piece: string) => {
    if (piece === "<" || piece === "(") depth++;
    else if (piece === ">" || piece === ")") depth--;
    else return depth === 0;
    return false;
  };
  const path = (owner + name.split(/(->|[<>()])/).filter(isOutside).join("")).split("::").filter(Boolean);
  const kept = path.at(-1)?.startsWith("{") ? 3 : 2;
  return depth === 0 && path.length > 1 ? path.slice(-kept).join("::") : name;
}
