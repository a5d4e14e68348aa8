import { browserTrust, type InboxEntry, type ProjectView, rosterOf } from "@openmates/sdk";
import { settingsOf } from "../computer/settings.ts";
import type { DeviceNamer } from "../devices/names.ts";
import { countsHere } from "../trust/authors.ts";

export interface BrowserEntry extends InboxEntry {
  browser_id: string;
}

/** Asks about each browser of someone whose word counts on this computer, until it is trusted or refused. */
export async function browserEntries(view: ProjectView, nameOf: DeviceNamer): Promise<BrowserEntry[]> {
  const [answers, counts] = [await browserTrust(view), await countsHere(view, (await settingsOf(view)).trust)];
  const entries: BrowserEntry[] = [];
  for (const [account, { browsers = [] }] of Object.entries(await rosterOf(view))) {
    for (const id of browsers) {
      if (id in answers || !counts(account)) continue;
      entries.push({
        kind: "new_browser",
        task_id: null,
        short_id: null,
        status: null,
        title: `Trust ${await nameOf(view, { id, account })}?`,
        detail: "Until you do, what it writes or approves starts nothing on this computer.",
        since: (await view.timeOf((await view.deviceState(id))?.addedAt[0] ?? 0)) ?? 0,
        browser_id: id,
      });
    }
  }
  return entries;
}
