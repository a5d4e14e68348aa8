import { chromium } from "playwright-core";
import { CHROMIUM } from "../../bench/chromium.ts";
import { lacks } from "./needs.ts";
import { atEnd } from "./scratch.ts";

export const lacksChromium = () => lacks("chromium", !!CHROMIUM.executablePath);

/** It is closed when the test file ends. */
export async function launchChromium() {
  const browser = await chromium.launch(CHROMIUM);
  atEnd(() => browser.close());
  return browser;
}
