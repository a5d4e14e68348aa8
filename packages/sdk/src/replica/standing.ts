import { isCurrentDevice, rowKey, whyShutOut } from "@openmates/protocol";
import type { ProjectView } from "./view.ts";

/** Why this device no longer follows the log, if it does not. */
export async function shutOut({ log, account, owner }: ProjectView): Promise<string | undefined> {
  const [member, device] = [await log.row(rowKey.member(account)), await log.row(rowKey.device(owner.device.id))];
  return device && !isCurrentDevice(device, member) ? whyShutOut(member, device) : undefined;
}
