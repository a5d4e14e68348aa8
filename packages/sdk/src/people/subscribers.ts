import { lazy, WEB_PUSH_KIND } from "@openmates/protocol";
import * as z from "zod/mini";
import { RecordType } from "../replica/records.ts";
import type { ProjectView } from "../replica/view.ts";
import { rosterOf } from "./roster.ts";

/**
 * Says that the device with this id has push on. It is in the log, and not the relay's word, because a relay that
 * claimed it of everyone would be told whom each comment names.
 */
export const WEB_PUSH = new RecordType({
  kind: WEB_PUSH_KIND,
  schema: lazy(() => z.looseObject({})),
  believedFrom: "writers",
  goesWithTask: false,
});

/** The members with a device that has push on. Where there never was one, that costs one look-up. */
export async function subscribedAccounts(view: ProjectView): Promise<string[]> {
  const subscribed = new Set((await WEB_PUSH.list(view)).map(([device]) => device));
  if (subscribed.size === 0) return [];
  const seats = Object.entries(await rosterOf(view));
  return seats.flatMap(([account, { devices }]) => (devices.some((device) => subscribed.has(device)) ? account : []));
}
