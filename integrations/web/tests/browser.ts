// Chromium, with pages that fail their test on a script's error or a request to another origin.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { type TestContext, after } from "node:test";

import { type Page, chromium } from "playwright-core";

import { serve } from "../scripts/serve.ts";

const executablePath = (process.env.PATH ?? "")
  .split(delimiter)
  .map((dir) => join(dir, "chromium"))
  .find(existsSync);
const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
after(() => browser.close());

/** Returns the address. */
export async function host(dir: string) {
  const { server, url } = await serve(dir, 0);
  server.unref();
  return url;
}

export async function open(t: TestContext, url: string) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
  // Only a bound on a test that hangs.
  page.setDefaultTimeout(40_000);
  const problems: string[] = [];
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("request", (it) => new URL(it.url()).origin === new URL(url).origin || problems.push(it.url()));
  t.after(async () => {
    await page.close();
    assert.deepEqual(problems, []);
  });
  await page.goto(url);
  return page;
}

export const MARKUP = `</script><!--<img src=x onerror="document.title='owned'">[*]\\\u202e`;

/** For a page that shows `program(MARKUP)`. */
export async function assertNamesStayText(page: Page) {
  const shown = MARKUP.replace("\u202e", "\\u{202e}");
  await page.locator(".tile", { hasText: shown }).click();
  assert.equal(await page.locator(".texts h2").textContent(), shown);
  await page.getByRole("region", { name: "Text after" }).getByText("i32.mul").first().waitFor();
  await page.getByRole("button", { name: "Its calls" }).click();
  await page.getByRole("listbox", { name: "Calls" }).getByRole("option").filter({ hasText: shown }).click();
  await page.getByRole("button", { name: shown }).waitFor();
  assert.equal(await page.locator("img").count(), 0);
  assert.notEqual(await page.title(), "owned");
}
