import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";
import { lacks } from "./needs.ts";
import { atEnd } from "./scratch.ts";

const executablePath = (process.env.PATH?.split(delimiter) ?? [])
  .flatMap((folder) => ["chromium", "chromium-browser", "google-chrome"].map((name) => join(folder, name)))
  .find(existsSync);

export const lacksChromium = () => lacks("chromium", !!executablePath);

/** The Chromium on PATH, headless, able to reach only this machine. It is closed when the test file ends. */
export async function launchChromium() {
  const args = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
  ];
  const browser = await chromium.launch({ executablePath, args });
  atEnd(() => browser.close());
  return browser;
}
