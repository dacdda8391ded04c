// Modules on which the viewer could lose its reader. The native binary reads their text.

import assert from "node:assert/strict";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

import { nativeBytes, save, scratch } from "../setup.ts";
import { type Page, labelled } from "./page.ts";

const times = (count: number, item: (n: number) => string) =>
  Array.from({ length: count }, (_, n) => item(n)).join("\n");

/** Arithmetic on the first parameter, unlike that of any other seed. */
const work = (steps: number, seed: number) =>
  `local.get 0 ${times(steps, (n) => `i32.const ${1001 + 2 * n + 100 * seed} ${(seed >> n) & 1 ? "i32.mul" : "i32.rotl"} local.get 0 i32.xor`)}`;

const TYPE = "(param i32) (result i32)";

export const NAMES = {
  "<core::fmt::Formatter>::pad": "Formatter::pad",
  "core::ptr::drop_in_place<syn::expr::Expr>": "ptr::drop_in_place<Expr>",
  "core::ptr::drop_in_place<syn::item::Item>": "ptr::drop_in_place<Item>",
  "gfx::Point::operator()(int) const": "Point::operator()",
  "gfx::Point::operator<=>(gfx::Point const&) const": "Point::operator<=>",
  "draw(std::string const&)": "draw(string const&)",
};

/**
 * `run` calls each of `NAMES`, none of which is worth inlining. `relay` is inlined into 41 callers, in 40 of which the
 * argument makes its call to `choose` worth inlining too. Those callers are small beside the data.
 */
export const NAMED = `(module
  (import "env" "log" (func (param i32)))
  (memory (export "memory") 1)
  (data (i32.const 0) "${"x".repeat(40_000)}")
  (table (export "table") 6 funcref)
  (elem (i32.const 0) ${times(6, (n) => `$f${n}`)})
  ${Object.keys(NAMES)
    .map((name, n) => `(func $f${n} (@name "${name}") ${TYPE} ${work(60, 37 * n + 5)})`)
    .join("\n")}
  (func $run (export "run") ${TYPE} local.get 0 ${times(6, (n) => `call $f${n}`)} call $f0 call $down call $relay)
  (func $down (export "down") ${TYPE}
    (if (result i32) (local.get 0) (then (i32.mul (call $down (i32.shr_u (local.get 0) (i32.const 1))) (local.get 0))) (else (i32.const 1))))
  (func $choose (export "choose") ${TYPE} (if (result i32) (local.get 0) (then ${work(6, 3)}) (else (i32.const 7))))
  (func $relay ${TYPE} (call $choose (local.get 0)))
  ${times(40, (n) => `(func (@name "app::user${n}") (export "user${n}") ${TYPE} (i32.add (call $relay (i32.const 0)) (i32.const ${n})))`)})`;

/** No names. Nothing uses the first five functions, so the others move. Each later one calls the one before it. */
export const UNNAMED = `(module
  (table (export "table") 125 funcref)
  (elem (i32.const 0) ${times(125, (n) => String(n + 5))})
  ${times(130, (n) => `(func ${TYPE} ${work(9, n)} ${n > 5 ? `call ${n - 1}` : ""})`)})`;

/** Writes the HTML report of a module, and returns its address. */
export function reportOf(name: string, text: string, ...flags: string[]): string {
  nativeBytes(save(`${name}.wat`, text), "--preset", "size", "--report", `${name}.html`, ...flags);
  return pathToFileURL(join(scratch, `${name}.html`)).href;
}

export const MARKUP = `</script><!--<img src=x onerror="document.title='owned'">[*]\\\u202e`;

/** For a page that shows `program(MARKUP)`. */
export async function assertNamesStayText(page: Page) {
  const shown = MARKUP.replace("\u202e", "\\u{202e}");
  await page.click(".tile span", shown);
  await page.find(".texts h2", shown);
  await page.find(labelled("Text after"), /i32\.mul/);
  await page.press("Its calls");
  await page.click(".row .name", shown);
  await page.find(".call a", shown);
  assert.deepEqual(await page.texts("img"), []);
  assert.notEqual(await page.driver.getTitle(), "owned");
}
