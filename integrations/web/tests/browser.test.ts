// The package, the playground and the HTML report, in Chromium.

import assert from "node:assert/strict";
import { cpSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";

import type { Page } from "playwright-core";

import { MARKUP, assertNamesStayText, host, open } from "./browser.ts";
import * as setup from "./setup.ts";

const { MANIFEST, assertSameBehaviour, assertSameBytes, built, example, nativeBytes, program, save, scratch } = setup;
const playground = await host(built.playground);

const press = (page: Page, name: string) => page.getByRole("button", { name, exact: true }).click();
const rows = (page: Page, name: string) => page.getByRole("listbox", { name }).getByRole("option");
const text = (page: Page, side: string) => page.getByRole("region", { name: `Text ${side}` });

async function load(page: Page, path: string) {
  await page.locator("#file").setInputFiles(path);
  await page.getByText("Optimized in").waitFor();
}

/** Checks it against the native binary with the page's settings. */
async function download(page: Page, input: string) {
  const [file] = await Promise.all([page.waitForEvent("download"), press(page, "Download")]);
  const wasm = readFileSync(await file.path());
  const config = save("from-page.toml", await page.locator("#settings").inputValue());
  assertSameBytes(wasm, nativeBytes(input, "--config", config));
  return wasm;
}

test("the package gives the native bytes in a page", async (t) => {
  cpSync(built.package, join(scratch, "site"), { recursive: true });
  save("site/index.html", "<!doctype html>");
  const page = await open(t, await host(join(scratch, "site")));
  const optimize = async ([input, config]: string[]) => {
    const library = (await import(new URL("index.js", location.href).href)) as typeof import("../package/index.ts");
    return (await library.optimize(Uint8Array.fromBase64(input), { config, profile: "release" })).wasm.toBase64();
  };
  const wasm = await page.evaluate(optimize, [readFileSync(example("graph"), "base64"), MANIFEST]);
  const flags = ["--config", save("Cargo.toml", MANIFEST), "--profile", "release"];
  assertSameBytes(Buffer.from(wasm, "base64"), nativeBytes(example("graph"), ...flags));
});

test("an example is optimized, a call is forced by keyboard, and the download runs", async (t) => {
  const page = await open(t, playground);
  await press(page, "graph");
  await page.getByText("Optimized in").waitFor();
  await page.locator(".crate", { hasText: /^alloc/ }).waitFor();
  const plain = await download(page, example("graph"));

  await page.getByRole("tab", { name: "Sizes" }).press("ArrowRight");
  await page.keyboard.press("Tab");
  await page.keyboard.type("graph:: too-costly");
  for (const key of ["Tab", "Tab", "Tab", "ArrowDown"]) await page.keyboard.press(key);
  await page.getByText("its net cost is above the threshold").waitFor();
  await page.getByRole("button", { name: "Force" }).press("Enter");
  await page.getByText("it is forced").waitFor();
  assert.match(await page.locator("#settings").inputValue(), /\[\[package\.metadata\.inline\.rule]]\n(.+\n){3}inline = "always"/);
  const forced = await download(page, example("graph"));
  assert(!forced.equals(plain));
  assertSameBehaviour(readFileSync(example("graph")), forced);
});

test("a forbidden call stays in the text, and forcing it replaces the rule", async (t) => {
  const page = await open(t, playground);
  await load(page, program());
  await page.getByRole("tab", { name: "Calls" }).click();
  await rows(page, "Calls").filter({ hasText: "tiny" }).click();
  await press(page, "Forbid");
  await page.getByText("or a rule forbids it").waitFor();
  await press(page, "run");
  // The output has no names of its own.
  for (const side of ["before", "after"]) await text(page, side).getByText("call $tiny").waitFor();

  await page.getByRole("tab", { name: "Calls" }).click();
  await press(page, "Force");
  // It would be inlined anyway, and forcing changes no such verdict.
  await page.getByText(/is within the threshold|frees its bytes/).first().waitFor();
  assert.match(await page.locator("#settings").inputValue(), /inline = "always"/);
  assert.doesNotMatch(await page.locator("#settings").inputValue(), /never/);
  await press(page, "tiny");
  await page.getByText("It is gone").waitFor();
});

test("a bad file and wrong settings get messages, and the earlier result stays", async (t) => {
  const page = await open(t, playground);
  const input = program();
  await load(page, input);
  await page.evaluate(() => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File(["hello"], "notes.txt"));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
  });
  await page.getByRole("alert").getByText(/notes\.txt: the input is not a WebAssembly module.*Choose another/).waitFor();
  await download(page, input);

  await page.locator("#settings").fill("rounds = 2\ntreshold = 90");
  await page.getByText(/Line 2: unknown key `treshold`.*`threshold`/).waitFor();
  assert.equal(await page.locator(".gutter .wrong").textContent(), "2");
  await page.locator("#settings").fill("preset = 'speed'\nthreshold = 90");
  await page.keyboard.press("Control+Enter");
  await page.getByText("Optimized in").waitFor();
  assert.equal(await page.locator("#mistake").textContent(), "");
  await download(page, input);
});

test("names that hold markup stay text in the playground, and can be steered", async (t) => {
  const page = await open(t, playground);
  await load(page, program(MARKUP));
  await assertNamesStayText(page);
  await press(page, "Force");
  await page.getByText("it is forced").waitFor();
});

test("the HTML report is the viewer in one file, and names stay text", async (t) => {
  const input = program(MARKUP);
  assertSameBytes(nativeBytes(input, "--report", "report.html"), nativeBytes(input));
  const page = await open(t, pathToFileURL(join(scratch, "report.html")).href);
  await assertNamesStayText(page);
  assert.equal(await page.getByRole("button", { name: "Force" }).count(), 0);
  await press(page, "run");
  await text(page, "before").getByText("call $tiny").waitFor();
  await text(page, "after").getByText("i32.const 77").waitFor();
});

test("a large module can be cancelled, and is shown with few elements", async (t) => {
  const large = [example("markdown"), ...built.corpus].toSorted((a, b) => statSync(b).size - statSync(a).size)[0];
  const page = await open(t, playground);
  await page.locator("#file").setInputFiles(large);
  await press(page, "Cancel");
  await page.getByText("Cancelled.").waitFor();
  assert(await page.locator("#download").isHidden());

  await press(page, "Optimize");
  await page.getByText("Optimized in").waitFor({ timeout: 900_000 });
  await page.locator(".tile").first().click();
  await text(page, "after").getByText("(func").waitFor();
  await page.getByRole("tab", { name: "Calls" }).click();
  await page.getByRole("listbox", { name: "Calls" }).press("End");
  const last = page.getByRole("listbox", { name: "Calls" }).getByRole("option", { selected: true });
  assert.equal(await last.getAttribute("aria-posinset"), await last.getAttribute("aria-setsize"));
  assert((await page.locator("*").count()) < 5000);
  await download(page, large);
});
