import { spawnSync } from "node:child_process";
import { chromium } from "playwright-core";
import { CHROMIUM } from "../../bench/chromium.ts";
import { lacks } from "./needs.ts";
import { atEnd } from "./scratch.ts";

/** On Ubuntu, `chromium-browser` may be a stub that only says to install a Snap. */
const starts = (path?: string) => !!path && spawnSync(path, ["--version"]).status === 0;

export const lacksChromium = () => lacks("chromium", starts(CHROMIUM.executablePath));

/** It is closed when the test file ends. */
export async function launchChromium() {
  const browser = await chromium.launch(CHROMIUM);
  atEnd(() => browser.close());
  return browser;
}
