// The package, the playground and the HTML report, in each browser.

import { after, before, describe, test } from "node:test";

import { type Browser, ENGINES, isCrash } from "./browser/engines.ts";
import { LARGE } from "./browser/large.ts";
import { Page } from "./browser/page.ts";
import { PLAYGROUND } from "./browser/playground.ts";
import { REPORT } from "./browser/report.ts";
import { TRACES } from "./browser/traces.ts";

for (const [engine, start] of Object.entries(ENGINES)) {
  describe(engine, () => {
    let browser: Browser | undefined;
    before(async () => (browser = await start()));
    after(() => browser?.stop());

    const groups = {
      report: REPORT,
      playground: { ...PLAYGROUND, ...(engine === "Chromium" && LARGE) },
      symbolize: TRACES,
    };
    for (const [group, checks] of Object.entries(groups)) {
      for (const [name, check] of Object.entries(checks)) {
        test(`${group}: ${name}`, async (t) => {
          const attempt = async () => {
            const page = new Page(browser!.driver);
            await check(page, t);
            await page.assertNoProblems();
          };
          await attempt().catch(async (error: unknown) => {
            // WebKit 2.50 can crash while it runs a valid module. A second crash fails the test.
            if (engine !== "WebKit" || !isCrash(error)) throw error;
            t.diagnostic("WebKit crashed, and was started again");
            await browser!.stop().catch(() => {});
            browser = await start();
            await attempt();
          });
        });
      }
    }
  });
}
