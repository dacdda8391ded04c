// The playground, and the package in a page.

import assert from "node:assert/strict";
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { TestContext } from "node:test";
import { brotliCompressSync } from "node:zlib";

import { Key } from "selenium-webdriver";

import {
  MANIFEST,
  assemble,
  assertSameBehaviour,
  assertSameBytes,
  built,
  example,
  nativeBytes,
  program,
  save,
  scratch,
} from "../setup.ts";
import { MARKUP, assertNamesStayText } from "./modules.ts";
import { type Check, type Page, eventually, labelled } from "./page.ts";
import { host } from "./site.ts";

const OURS = "[package.metadata.inline]\n";

async function open(page: Page, t: TestContext, size?: "phone") {
  const site = await host(t, built.playground);
  await page.open(site.url, size);
  return site;
}

const optimized = (page: Page) => page.find("#status", /^Optimized in/);

async function load(page: Page, path: string) {
  await page.upload("#file", path);
  await optimized(page);
}

/** The result is offered as current, and is what the native binary makes of the page's settings. */
async function assertCurrent(page: Page, input: string, ...flags: string[]) {
  await optimized(page);
  await page.find("#download", "Download");
  assert.deepEqual(await page.texts("#stale"), []);
  const wasm = await page.linkedBytes("#download");
  assertSameBytes(
    wasm,
    nativeBytes(input, "--config", save("from-page.toml", await page.value("#settings")), ...flags),
  );
  return wasm;
}

async function chooseCall(page: Page, callee: string) {
  await page.press("Calls");
  await page.click(".row .name", callee);
}

export const PLAYGROUND: Record<string, Check> = {
  async "the package gives the native bytes in a page"(page, t) {
    cpSync(built.package, join(scratch, "site"), { recursive: true });
    save(
      "site/index.html",
      `<!doctype html><script type="module">import { optimize } from "./index.js"; window.optimize = optimize;</script>`,
    );
    await page.open((await host(t, join(scratch, "site"))).url);
    const optimize = async (input: number[], config: string) => {
      const library = window as unknown as typeof import("../../package/index.ts");
      return [...(await library.optimize(Uint8Array.from(input), { config, profile: "release" })).wasm];
    };
    const wasm = await page.run(optimize, [...readFileSync(example("graph"))], MANIFEST);
    assertSameBytes(
      Buffer.from(wasm),
      nativeBytes(example("graph"), "--config", save("Cargo.toml", MANIFEST), "--profile", "release"),
    );
  },

  async "an example is optimized and weighed, a call is forced by keyboard, and the download runs"(page, t) {
    await open(page, t);
    await page.press("graph");
    const plain = await assertCurrent(page, example("graph"));
    await page.find(".crate", /^alloc/);
    const title = await (await page.find(".figures > div", /^With brotli\d/)).getAttribute("title");
    const measured = Number(/→ ([\d,]+)/.exec(title ?? "")![1].replaceAll(",", ""));
    // Two implementations of one format.
    assert(Math.abs(measured / brotliCompressSync(plain).length - 1) < 0.01, `${measured} bytes`);

    await (await page.find("[role=tab]", "Sizes")).sendKeys(Key.ARROW_RIGHT);
    await page.type(Key.TAB, "graph:: too-costly", Key.TAB, Key.TAB, Key.TAB, Key.ARROW_DOWN);
    await page.find(".verdict", /its net cost is above the threshold/);
    await (await page.find("[name=Force]")).sendKeys(Key.ENTER);
    await page.find(".verdict", /it is forced/);
    const forced = await assertCurrent(page, example("graph"));
    assert(!forced.equals(plain));
    assertSameBehaviour(readFileSync(example("graph")), forced);
  },

  async "the form edits the settings and follows them, and the result shows each effect"(page, t) {
    const input = example("graph");
    await open(page, t);
    const start = await page.value("#settings");
    const choose = async (key: string, value: string, line: string) => {
      await page.fill(`#${key}`, value);
      await eventually(async () => assert((await page.value("#settings")).includes(`\n${line}\n`)));
    };
    await page.press("graph");
    const plain = await assertCurrent(page, input);
    await page.find(".note", /^Panics take about/);

    await choose("goal", "brotli", 'goal = "brotli"');
    const aimed = await assertCurrent(page, input);
    assert(brotliCompressSync(aimed).length < 0.98 * brotliCompressSync(plain).length);
    await choose("panics", "trap", 'panics = "trap"');
    await page.find(".note", /^Panics trap at once/);
    await choose("keep-exports", " run  mem* ", 'keep-exports = ["run", "mem*"]');
    await page.find(".note", / 2 exports removed/);
    await choose("host", "mvp", 'host = "mvp"');
    await page.find(".note", /The output fits the host mvp/);
    assertSameBehaviour(readFileSync(input), await assertCurrent(page, input));
    assert((await page.value("#settings")).startsWith(start));

    // The module stays chosen, so that another host can be tried at once.
    await page.upload("#file", assemble("vector", '(module (func (export "run") (result v128) v128.const i64x2 1 2))'));
    await page.find("#failure", /^vector\.wasm: the output would be refused.*simd/);
    await page.fill("#host", "any");
    await page.find("#name", "vector.wasm");
    assert.doesNotMatch(await page.value("#settings"), /host/);

    await page.fill("#profile", "release");
    await page.fill("#settings", "goal = 'size'\n[profile.release]\ngoal = 'gzip' # mine\n");
    await eventually(async () => assert.equal(await page.value("#goal"), "gzip"));
    assert.deepEqual([await page.value("#preset"), await page.value("#keep-exports")], ["balanced", ""]);
    await choose("goal", "brotli", '[profile.release]\ngoal = "brotli" # mine');
    await page.fill("#settings", "zebra = 1");
    await page.find("#goal:disabled");
  },

  async "names that hold markup stay text, and can be steered"(page, t) {
    await open(page, t);
    await load(page, program(MARKUP));
    await assertNamesStayText(page);
    await page.press("Force");
    await page.find(".verdict", /it is forced/);
  },

  async "clicked rules and typed text survive a reload, and a click can be undone"(page, t) {
    const input = program();
    await open(page, t);
    const start = await page.value("#settings");
    await load(page, input);
    await chooseCall(page, "tiny");
    const rule = await page.text(".snippet pre");
    await page.press("Forbid");
    await page.find(".verdict", /or a rule forbids it/);
    assert.equal(await page.value("#settings"), `${start}\n${rule}`);
    await page.press("run");
    // The output has no names of its own.
    await page.click(`${labelled("Text after")} a`, "$tiny");
    await page.find(".texts h2", "tiny");

    await page.press("Calls");
    await page.press("Force");
    await page.find(".verdict", /^Inlined/);
    assert.equal(await page.value("#settings"), `${start}\n${rule.replace("never", "always")}`);
    await page.fill("#settings", `# mine\n${await page.value("#settings")}`);
    await page.fill("#profile", "release");

    await page.reload();
    assert.equal(await page.value("#profile"), "release");
    await load(page, input);
    await page.press("Undo Force");
    await page.find(".verdict", /or a rule forbids it/);
    await page.press("Undo Forbid");
    await page.find(".verdict", /^Inlined/);
    assert.equal(await page.value("#settings"), `# mine\n${start}`);
    await assertCurrent(page, input);
  },

  async "a result belongs to what is on the screen, or is marked as out of date"(page, t) {
    const input = program();
    const site = await open(page, t);
    const release = site.hold("json.wasm");
    await page.press("json");
    await page.find("#status", /^Loading json/);
    await load(page, input);
    release();

    await page.fill("#settings", "prest = 'speed'");
    await (await page.find("#settings")).sendKeys(Key.chord(Key.CONTROL, Key.ENTER));
    await page.find("#failure", /^Mend the settings first\. Line 1: unknown key `prest`/);
    await page.fill("#settings", "preset = 'speed'\nthreshold = 90");
    await page.click("#copy");
    await page.find("#stale", /Out of date: the settings have changed/);
    await page.find("#download", "Download the old result");
    await page.press("Optimize again");
    await assertCurrent(page, input);

    // Both in one turn of the event loop, so that the run can't end first.
    await page.run(
      (bytes) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([Uint8Array.from(bytes)], "other.wasm"));
        document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
        document.getElementById("cancel")!.click();
      },
      [...readFileSync(example("graph"))],
    );
    await page.find("#stale", /it is of program\.wasm, not other\.wasm/);
    await chooseCall(page, "tiny");
    await page.press("Forbid");
    await page.find(".verdict", /or a rule forbids it/);
    await page.find("#chosen", /^program\.wasm/);
    await assertCurrent(page, input);
  },

  async "no setting is silently ignored, and each error blames the right thing"(page, t) {
    const input = program();
    await open(page, t);
    await load(page, input);
    await page.upload("#file", save("notes.wasm", "hello"));
    await page.find("#failure", /^notes\.wasm: the input is not a WebAssembly module.*Choose another \.wasm/);
    await page.upload("#pgo", save("bad.profile", "hello"));
    await page.find("#failure", /^Cannot use [^:]*bad\.profile: it is not a profile/);
    await page.find("#stale", /the recorded profile has changed/);
    await page.press("Remove");
    await assertCurrent(page, input);

    for (const [text, line, words] of [
      ["[package.metadata.inlin]\nrounds = 1", "1", /unknown table/],
      [`${OURS}[[rule]]\ninline = 'never'`, "2", /this rule is outside the settings/],
      [`rounds = 1\n${OURS}`, "1", /`rounds` is outside the settings/],
    ] as const) {
      await page.fill("#settings", text);
      await page.find("#mistake", words);
      await page.find(".gutter .wrong", line);
    }
    await page.fill("#settings", "[package.metadata.inline.profile.release]\nnever = ['*']");
    await page.find("#unused", /profile\.release is not in use/);
    await page.press("Use release");
    await page.press("Optimize");
    await assertCurrent(page, input, "--profile", "release");

    await page.fill("#settings", "max-size = 1000\nmax-gzip = 10\nmax-brotli = 20");
    await page.press("Optimize");
    await page.find(".warnings li", /with brotli, which is \d+ over `max-brotli` \(20\)/);
    assert.deepEqual(
      (await page.texts(".warnings li")).map((it) => /`(.*)`/.exec(it)![1]),
      ["max-gzip", "max-brotli"],
    );
  },

  async "on a phone, progress, Cancel and a failed fetch are in view"(page, t) {
    const site = await open(page, t, "phone");
    const release = site.hold("inline-opt.wasm");
    site.missing.add("inline-opt.wasm");
    await page.upload("#file", program());
    for (const selector of ["#progress", "#cancel"]) await page.assertInView(selector);
    release();
    await page.assertInView("#failure", /inline-opt\.wasm, did not load.*Check the connection/);
    assert.deepEqual(await page.texts("#mistake, .gutter .wrong"), [""]);

    site.missing.clear();
    await page.press("Dismiss");
    await page.press("Optimize");
    await page.assertInView("#download");
    await chooseCall(page, "helper");
    await page.fill("#settings", "zebra = 1");
    await page.press("Force");
    await page.assertInView("#failure", /^Mend the settings/);
  },
};
