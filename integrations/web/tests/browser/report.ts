// The HTML report, opened from disk.

import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

import { assertSameBytes, nativeBytes, nativeReport, program, save, scratch } from "../setup.ts";
import type { Report } from "../../package/types.ts";
import { MARKUP, NAMED, NAMES, UNNAMED, assertNamesStayText, reportOf } from "./modules.ts";
import { type Check, labelled } from "./page.ts";

const CALL_SEARCH = labelled("Search the calls");
const FUNCTION_SEARCH = labelled("Search the functions");

const STEERED = ["--set", "always=['relay']", "--set", "max-unroll=0"];
const named = reportOf("named", NAMED, ...STEERED);
const namedSize = statSync(join(scratch, "native.wasm")).size;
const unnamed = reportOf("unnamed", UNNAMED);

/** The calls of `NAMED` that have a verdict of this reason, once the text is in Cargo.toml. */
function callsWith(reason: string, manifest: string): string[] {
  nativeBytes("named.wat", "--preset", "size", "--config", save("pasted.toml", manifest), "--report", "pasted.json");
  const found = (nativeReport("pasted.json") as Report).decisions.filter((it) => it.reason === reason);
  return [...new Set(found.map(({ origin }) => `${origin?.caller} ${origin?.callee} ${origin?.site}`))];
}

export const REPORT: Record<string, Check> = {
  async "it is the viewer in one file, and names stay text"(page) {
    const input = program(MARKUP);
    assertSameBytes(nativeBytes(input, "--report", "report.html"), nativeBytes(input));
    await page.open(pathToFileURL(join(scratch, "report.html")).href);
    nativeBytes(input, "--report", "report.json");
    const { text } = (nativeReport("report.json") as Report).shadow_stack;
    assert((await page.text(".summary .note")).includes(`Shadow stack: ${text.replaceAll("`", "")}.`));
    await assertNamesStayText(page);
    assert.deepEqual(await page.texts("[name=Force]"), []);
    await page.press("run");
    await page.find(labelled("Text before"), /call \$tiny/);
    await page.find(labelled("Text after"), /i32\.const 77/);
  },

  async "with a profile, heat stands beside size"(page) {
    const folder = join(import.meta.dirname, "../../../../crates/harness/tests/profiles");
    const profile = ["--pgo", join(folder, "version-1.profile"), "--set", "never=['*']"];
    nativeBytes(join(folder, "program.wat"), ...profile, "--report", "heat.html");
    await page.open(pathToFileURL(join(scratch, "heat.html")).href);
    await page.press("Functions");
    await page.fill(FUNCTION_SEARCH, "unused");
    await page.find(".row", /B · cold/);
    await page.fill(FUNCTION_SEARCH, "run");
    await page.find(".row", /B · \d+\.\d% of the time/);
  },

  async "each verdict leads to a rule that works in Cargo.toml"(page) {
    await page.open(named);
    await page.press("Calls");
    await page.fill(CALL_SEARCH, "operator<=>");
    await page.click(".row");
    await page.find(".snippet", /^To inline it/);
    assert.deepEqual(callsWith("forced", await page.text(".snippet pre")), [
      "run gfx::Point::operator<=>(gfx::Point const&) const 0",
    ]);

    await page.fill(CALL_SEARCH, "recursive");
    await page.click(".row");
    assert.deepEqual(callsWith("forced", await page.text(".snippet pre", /max-unroll = 1/)), ["down down 0"]);

    await page.fill(CALL_SEARCH, "PARTLY");
    await page.click(".row");
    await page.find(".verdict", /^Not inlined in run: its net cost is above/);
    await page.find(".verdict", /^Inlined in app::user\d+: its net cost is within/);
    assert.equal((await page.texts(".history a")).filter((it) => it.startsWith("app::user")).length, 40);
    assert.deepEqual(callsWith("forbidden", await page.text(".snippet pre", /never/)), ["relay choose 0"]);
  },

  async "a function has one label, by which it is found"(page) {
    await page.open(named);
    await page.find(".crate");
    const crates = await page.run(() =>
      [...document.querySelectorAll(".crate")].map((it) => it.ariaLabel!.split(":")[0]),
    );
    assert.deepEqual(crates.toSorted(), ["(other)", "(sections)", "app", "core", "gfx"]);
    await page.press("Functions");
    for (const label of Object.values(NAMES)) {
      await page.fill(FUNCTION_SEARCH, label.toUpperCase());
      assert.deepEqual(await page.texts(".row .name"), [label]);
    }
    await page.fill(FUNCTION_SEARCH, "Gone");
    assert.deepEqual(await page.texts(".row .name"), ["relay"]);
    await page.fill(FUNCTION_SEARCH, "");
    await page.find(".count", "51 functions: 49 kept, 1 gone, 1 imported");
    await page.find(".figures div", /^Functions with code49 from 50$/);

    await page.press("Calls");
    for (const [query, count] of Object.entries({
      "Formatter::pad": 2,
      "pad KEPT": 2,
      "pad inlined": 0,
      Recursive: 1,
      "Is Recursive": 1,
    })) {
      await page.fill(CALL_SEARCH, query);
      assert.equal((await page.texts(".row")).length, count, query);
    }
  },

  async "links go by identity, and Back and a reload keep the view"(page) {
    await page.open(unnamed);
    await page.press("Functions");
    await page.fill(FUNCTION_SEARCH, "#12");
    assert.deepEqual(await page.texts(".row .name"), ["#12"]);
    await page.click(".row");
    await page.press("Its calls");
    assert.deepEqual(await page.texts(".row .name"), ["#11", "in #12", "#12", "in #13"]);
    await page.back();
    await page.find(".texts h2", "#12");

    for (const [side, callee] of [
      ["before", "#11"],
      ["after", "#10"],
    ]) {
      await page.find(labelled(`Text ${side}`), /\(func #/);
      await page.run((it) => document.querySelector(it)!.scrollTo(0, 1e6), labelled(`Text ${side}`));
      await page.click(`${labelled(`Text ${side}`)} a`, callee);
      await page.find(".texts h2", callee);
    }
    await page.back();
    await page.assertInView(`${labelled("Text after")} a`, "#10");
    await page.reload();
    await page.find(".texts h2", "#11");
    await page.back();
    await page.find(".texts h2", "#12");
  },

  async "the tiles add up to the file, and each leads somewhere"(page) {
    await page.open(named);
    await page.find(".tile");
    const tiles = await page.run(() => [...document.querySelectorAll(".tile")].map((it) => it.ariaLabel!));
    const sizes = tiles.map((it) => Number(/([\d,]+) bytes$/.exec(it)![1].replaceAll(",", "")));
    assert.equal(
      sizes.reduce((a, b) => a + b),
      namedSize,
    );

    await page.click(`.tile[aria-label^="40 small functions"]`);
    await page.find(".count", "40 of 51 functions");
    await page.press("Show all");
    await page.find(".count", /^51 functions/);
    await page.press("Sizes");
    await page.click(".tile span", "data");
    await page.find(".part", /^data, 40,\d+ bytes, [\d,]+ with gzip, [\d,]+ with brotli/);
    await page.find(".trail", /with gzip, [\d,]+ with brotli$/);
    await page.find(`.crate[title^="app: "][title$=" with brotli"]`);
  },

  async "a list is sorted by what its rows show, and starts at the top"(page) {
    await page.open(named);
    await page.press("Calls");
    assert.deepEqual((await page.texts(".row .name:first-child")).slice(0, 4), [
      "choose",
      "down",
      "down",
      "draw(string const&)",
    ]);
    await page.click(".row .name", "choose");
    await page.run((it) => document.querySelector(it)!.scrollTo(0, 1e6), `.rows${labelled("Calls")}`);
    await page.fill(labelled("Order of the calls"), "benefit");
    await page.find(".row[aria-posinset='1']");
    const shown = (await page.texts(".row small")).map((it) => Number(/benefit ([\d.]+)/.exec(it)![1]));
    assert.deepEqual(
      shown,
      shown.toSorted((a, b) => b - a),
    );

    await page.fill(CALL_SEARCH, "no such name");
    await page.find(labelled("The chosen call"), /^No call matches/);
  },

  async "on a phone, a tapped call's explanation comes into view"(page) {
    await page.open(named, "phone");
    await page.press("Calls");
    await page.click(".row .name", "down");
    await page.assertInView(".verdict");
    await page.press("down");
    await page.assertInView(".texts h2", "down");
  },
};
