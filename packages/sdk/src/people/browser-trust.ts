import type { DeviceRow } from "@openmates/protocol";
import type { ProjectView } from "../replica/view.ts";
import type { LocalData } from "../store/local-data.ts";
import { perHead } from "./per-head.ts";
import { deviceRows } from "./roster.ts";

const NAME = "browser-trust";

/** Whether this device's owner trusts each browser that they were asked about, by its id. It holds in all projects. */
export type BrowserTrust = Record<string, boolean>;

/** Every browser device that the log ever had, by id. */
export const browserDevices = perHead(
  async (view): Promise<Map<string, DeviceRow>> =>
    new Map([...(await deviceRows(view))].filter(([, { browser }]) => browser)),
);

export async function browserTrust({ deviceData }: ProjectView): Promise<BrowserTrust> {
  return (await deviceData.get<BrowserTrust>(NAME)) ?? {};
}

export async function setBrowserTrust(deviceData: LocalData, device: string, trusted: boolean): Promise<void> {
  await deviceData.set(NAME, { ...(await deviceData.get<BrowserTrust>(NAME)), [device]: trusted });
}

/** Whoever serves a browser's page can write as it, so its account's standing does not pass to it. */
export async function untrustedBrowsers(view: ProjectView): Promise<Map<string, DeviceRow>> {
  const browsers = await browserDevices(view);
  if (browsers.size === 0) return browsers;
  const trust = await browserTrust(view);
  return new Map([...browsers].filter(([id]) => id !== view.device && !trust[id]));
}
