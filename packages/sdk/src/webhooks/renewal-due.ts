import { rowKey } from "@openmates/protocol";
import { SCHEDULE_KIND } from "../replica/due-time.ts";
import type { Replica } from "../replica/replica.ts";
import { withPrefix } from "../store/store.ts";

const nameIn = ({ log }: Replica): string => `${log.prefix}hooks`;

/** Names the last change of members or keys, which a move or a repair is too. */
export async function accessMark({ log }: Replica): Promise<string> {
  const { value: last } = await log.events("log", { reverse: true, limit: 1 }).next();
  return last ? ((await log.hashAt(last.at[0])) as string) : "";
}

/** Whether this device has yet to see to the webhooks' keys. With no schedule it costs one look-up. */
export async function isRenewalDue(view: Replica): Promise<boolean> {
  const schedules = await view.log.rowRange({ ...withPrefix(rowKey.record(SCHEDULE_KIND, "")), limit: 1 });
  return schedules.length > 0 && (await view.log.transaction.get(nameIn(view))) !== (await accessMark(view));
}

export function noteRenewal(view: Replica, mark: string): Promise<void> {
  return view.log.transaction.write([[nameIn(view), mark]]);
}
