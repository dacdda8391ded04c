// Starts each browser through its WebDriver server. All of them come from PATH.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

import { Capabilities, WebDriver, error as errors } from "selenium-webdriver";
import { Executor, HttpClient } from "selenium-webdriver/http/index.js";
import { DriverService } from "selenium-webdriver/remote/index.js";

import { scratch } from "../setup.ts";

export interface Browser {
  driver: WebDriver;
  stop(): Promise<void>;
}

/** Only a bound on a test that hangs. */
export const TIMEOUT_MS = 180_000;

export const isCrash = (error: unknown) => error instanceof errors.NoSuchSessionError;

export const ENGINES: Record<string, () => Promise<Browser>> = {
  Chromium() {
    const args = [
      "--headless",
      "--disable-gpu",
      "--disable-quic",
      "--disable-component-update",
      "--disable-dev-shm-usage",
    ];
    // It refuses to start its sandbox as root.
    if (process.getuid?.() === 0) args.push("--no-sandbox");
    const prefs = { "download.default_directory": scratch };
    return start("chromedriver", { "goog:chromeOptions": { binary: onPath("chromium"), args, prefs } });
  },

  Firefox: () => start("geckodriver", { "moz:firefoxOptions": { args: ["-headless"] } }),

  /** WebKitGTK has no headless mode. */
  async WebKit() {
    const screen = spawn(onPath("Xvfb"), ["-displayfd", "1", "-screen", "0", "1400x1000x24"], {
      stdio: ["ignore", "pipe", "ignore"],
    });
    try {
      const [display] = await once(screen.stdout, "data", { signal: AbortSignal.timeout(TIMEOUT_MS) });
      const env = {
        DISPLAY: `:${String(display).trim()}`,
        GDK_BACKEND: "x11",
        NO_AT_BRIDGE: "1",
        WEBKIT_DISABLE_COMPOSITING_MODE: "1",
      };
      const { driver, stop } = await start("WebKitWebDriver", {}, env);
      return { driver, stop: () => stop().finally(() => screen.kill()) };
    } catch (error) {
      screen.kill();
      throw error;
    }
  },
};

async function start(server: string, capabilities: Record<string, unknown>, env = {}): Promise<Browser> {
  const environment = { ...process.env, ...env } as Record<string, string>;
  const service = new DriverService.Builder(onPath(server)).setLoopback(true).setEnvironment(environment).build();
  try {
    const executor = new Executor(new HttpClient(await service.start(TIMEOUT_MS)));
    const timeouts = { script: TIMEOUT_MS, pageLoad: TIMEOUT_MS };
    const driver = WebDriver.createSession(executor, new Capabilities({ ...capabilities, timeouts }));
    await driver.getSession();
    return { driver, stop: () => driver.quit().finally(() => service.kill()) };
  } catch (error) {
    await service.kill();
    throw error;
  }
}

function onPath(program: string): string {
  const found = (process.env.PATH ?? "")
    .split(delimiter)
    .map((dir) => join(dir, program))
    .find(existsSync);
  if (!found) throw new Error(`${program} is not on PATH`);
  return found;
}
