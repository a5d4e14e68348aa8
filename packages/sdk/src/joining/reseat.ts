// Gives a newcomer the seat of a member whose browser is lost. A new browser is a new account, since nothing certifies it.
import { fail, fullDevices } from "@openmates/protocol";
import { reassignments } from "../account/take-over.ts";
import type { Intent } from "../model/intents.ts";
import { memberName, rosterOf } from "../people/roster.ts";
import type { ProjectView } from "../replica/view.ts";

/** Someone who has a computer can pair a browser by themselves, so their seat is never given away. */
export async function requireOnlyBrowsers(view: ProjectView, account: string): Promise<void> {
  const seat = (await rosterOf(view))[account];
  const name = await memberName(view, account);
  if (!seat) fail("FORBIDDEN", `${name} is no longer a member.`);
  if (fullDevices(seat).length > 0)
    fail("FORBIDDEN", `Only the seat of someone who has no computer here can be given over, and ${name} has one.`);
}

/** Shuts `former` out under a new key, and gives its tasks to `account`, which the same commit has made a member. */
export async function vacate(view: ProjectView, former: string, account: string): Promise<Intent[]> {
  await requireOnlyBrowsers(view, former);
  return [
    { type: "change", change: { type: "member.remove", account: former } },
    { type: "epoch" },
    ...(await reassignments(view, former, account)),
  ];
}
