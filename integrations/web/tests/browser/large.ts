// The playground with the largest module at hand. It takes long, so one browser runs it.

import assert from "node:assert/strict";
import { readFileSync, statSync } from "node:fs";
import { basename, join } from "node:path";

import { Key } from "selenium-webdriver";

import { assertSameBytes, built, example, nativeBytes, save, scratch } from "../setup.ts";
import { type Check, eventually, labelled } from "./page.ts";
import { host } from "./site.ts";

export const LARGE: Record<string, Check> = {
  async "a large module can be cancelled, is shown with few elements, and is saved"(page, t) {
    const large = [example("markdown"), ...built.corpus].toSorted((a, b) => statSync(b).size - statSync(a).size)[0];
    await page.open((await host(t, built.playground)).url);
    // Cancels at the optimizer's first sign of progress.
    await page.run(() => {
      const observer = new MutationObserver(() => {
        observer.disconnect();
        document.getElementById("cancel")!.click();
      });
      observer.observe(document.getElementById("progress")!, { attributeFilter: ["value"] });
    });
    await page.upload("#file", large);
    await page.find("#status", "Cancelled.");
    assert.deepEqual(await page.texts("#download"), []);

    await page.press("Optimize");
    await eventually(async () => assert.match(await page.text("#status"), /^Optimized in/), 900_000);
    await page.click(".tile:not(.grey, [aria-label*=' small '])");
    await page.find(labelled("Text after"), /\(func/);
    await page.press("Calls");
    await (await page.find(`.rows${labelled("Calls")}`)).sendKeys(Key.END);
    const last = await page.find(".row[aria-selected=true]");
    assert.equal(await last.getAttribute("aria-posinset"), await last.getAttribute("aria-setsize"));
    assert((await page.texts("body *")).length < 5000);

    await page.press("Download");
    const saved = await eventually(async () => readFileSync(join(scratch, `${basename(large, ".wasm")}.opt.wasm`)));
    assertSameBytes(saved, nativeBytes(large, "--config", save("from-page.toml", await page.value("#settings"))));
  },
};
