// A page as a user works it. Every step waits until it can be taken, so none depends on the machine's speed.

import assert from "node:assert/strict";
import type { TestContext } from "node:test";
import { setTimeout } from "node:timers/promises";

import { By, type WebDriver, type WebElement } from "selenium-webdriver";

import { TIMEOUT_MS, isCrash } from "./engines.ts";

/** A string is the whole of an element's text. */
type Text = string | RegExp;

interface Watched {
  problems: string[];
  blobs: Map<string, Blob>;
}

export const labelled = (label: string) => `[aria-label="${label}"]`;

/** Repeats `attempt` until it stops throwing. */
export async function eventually<T>(attempt: () => Promise<T>, timeout = TIMEOUT_MS): Promise<T> {
  for (const deadline = Date.now() + timeout; ; await setTimeout(30)) {
    try {
      return await attempt();
    } catch (error) {
      if (Date.now() > deadline || isCrash(error)) throw error;
    }
  }
}

export class Page {
  readonly driver: WebDriver;

  constructor(driver: WebDriver) {
    this.driver = driver;
  }

  /** Runs in the page, so `work` sees nothing of this file. */
  run<Arguments extends unknown[], Result>(
    work: (...args: Arguments) => Result,
    ...args: Arguments
  ): Promise<Awaited<Result>> {
    return this.driver.executeScript(work, ...args);
  }

  /** 500 pixels is the narrowest that browsers make a window, and gets a phone's layout. */
  async open(url: string, size: "desktop" | "phone" = "desktop"): Promise<void> {
    await this.driver.get("about:blank");
    await this.driver
      .manage()
      .window()
      .setRect(size === "phone" ? { width: 500, height: 700 } : { width: 1300, height: 950 });
    await eventually(async () => assert.equal(await this.run(() => innerWidth < 860), size === "phone"));
    await this.driver.get(url);
    await this.#watch();
  }

  async reload(): Promise<void> {
    await this.assertNoProblems();
    await this.driver.navigate().refresh();
    await this.#watch();
  }

  async back(): Promise<void> {
    await this.run(
      () =>
        new Promise((resolve) => {
          addEventListener("popstate", () => resolve(true), { once: true });
          history.back();
        }),
    );
  }

  /** No script has failed, and the page has asked for nothing that its policy forbids. */
  async assertNoProblems(): Promise<void> {
    assert.deepEqual(await this.run(() => (window as unknown as Partial<Watched>).problems ?? []), []);
  }

  /** Of the elements that are shown. */
  texts(selector: string): Promise<string[]> {
    return this.run(
      (it) => [...document.querySelectorAll(it)].filter((one) => one.checkVisibility()).map((one) => one.textContent),
      selector,
    );
  }

  find(selector: string, text: Text = /(?:)/): Promise<WebElement> {
    return eventually(() => this.#findNow(selector, text));
  }

  async text(selector: string, text?: Text): Promise<string> {
    return eventually(async () =>
      this.run((it) => (it as unknown as Element).textContent, await this.#findNow(selector, text ?? /(?:)/)),
    );
  }

  value(selector: string): Promise<string> {
    return this.run((it) => document.querySelector<HTMLInputElement>(it)!.value, selector);
  }

  click(selector: string, text: Text = /(?:)/): Promise<void> {
    return eventually(async () => (await this.#findNow(selector, text)).click());
  }

  /** A button, a tab or a link. */
  press(text: Text): Promise<void> {
    return this.click("button, a", text);
  }

  /** Replaces a field's text at one stroke, as pasting does. */
  async fill(selector: string, text: string): Promise<void> {
    await this.run(
      (element, value) => {
        const field = element as unknown as HTMLInputElement;
        field.value = value;
        for (const type of ["input", "change"]) field.dispatchEvent(new Event(type, { bubbles: true }));
      },
      await this.find(selector),
      text,
    );
  }

  async type(...keys: string[]): Promise<void> {
    for (const key of keys) await this.driver.switchTo().activeElement().sendKeys(key);
  }

  async upload(selector: string, path: string): Promise<void> {
    await this.driver.findElement(By.css(selector)).sendKeys(path);
  }

  async assertInView(selector: string, text?: Text): Promise<void> {
    const isInView = (element: unknown) => {
      const { top, bottom } = (element as Element).getBoundingClientRect();
      return top >= 0 && bottom <= innerHeight + 1 && document.documentElement.scrollWidth <= innerWidth;
    };
    await eventually(async () =>
      assert(await this.run(isInView, await this.#findNow(selector, text ?? /(?:)/)), `${selector} is out of view`),
    );
  }

  /** The bytes behind a download link. WebKit's driver can't save a file. */
  async linkedBytes(selector: string): Promise<Buffer> {
    const read = async (link: unknown) => [
      ...new Uint8Array(
        await (window as unknown as Watched).blobs.get((link as HTMLAnchorElement).href)!.arrayBuffer(),
      ),
    ];
    return Buffer.from(await this.run(read, await this.find(selector)));
  }

  async #findNow(selector: string, text: Text): Promise<WebElement> {
    const search = (css: string, source: string) => {
      const shown = [...document.querySelectorAll(css)].filter((it) => it.checkVisibility());
      return (
        shown.find((it) => new RegExp(source, "s").test(it.textContent)) ??
        JSON.stringify(shown.slice(0, 40).map((it) => it.textContent))
      );
    };
    const found = await this.run(search, selector, typeof text === "string" ? `^${RegExp.escape(text)}$` : text.source);
    assert(typeof found !== "string", `no ${selector} says ${text}, among ${found}`);
    return found as unknown as WebElement;
  }

  #watch(): Promise<void> {
    return this.run(() => {
      const { problems, blobs } = Object.assign(window, { problems: [], blobs: new Map() } as Watched);
      // A resize that is put off by a frame is no fault. In a page from disk, WebKit hides its wording.
      const isNotice = (message: string) => /^ResizeObserver loop|^Script error\.$/.test(message);
      addEventListener("error", ({ message }) => isNotice(message) || problems.push(message));
      addEventListener("unhandledrejection", (event) => problems.push(String(event.reason)));
      addEventListener("securitypolicyviolation", (event) => problems.push(event.blockedURI));
      const create = URL.createObjectURL.bind(URL);
      URL.createObjectURL = (blob) => {
        const url = create(blob);
        blobs.set(url, blob as Blob);
        return url;
      };
    });
  }
}

/** One test, to be run in each browser. */
export type Check = (page: Page, t: TestContext) => Promise<void>;
