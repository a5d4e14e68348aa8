import { hashFields } from "@openmates/crypto";
import { fail, hasCode, OpenMatesError, type WebPushRequest } from "@openmates/protocol";
import { marksName } from "../inbox/marks.ts";
import { sendWakeMarks, wakeMarks } from "../inbox/relay-marks.ts";
import { tradeMarks } from "../inbox/share-marks.ts";
import { WEB_PUSH } from "../people/subscribers.ts";
import type { Project } from "../project/project.ts";

/** Where a browser is woken, and with which VAPID key. */
export type PushSubscription = Omit<Extract<WebPushRequest, { action: "subscribe" }>, "action">;

/** Names the hash of the marks that a project's relay was last given. */
const sentName = ({ id }: Project): string => `push-marks/${id}`;

async function ask(project: Project, request: WebPushRequest): Promise<void> {
  await (await project.transport()).webPush(project.id, request);
}

/** Whether the log says that this device has push on. */
export function isPushOn(project: Project): Promise<boolean> {
  return project.readLocal(async (view) => (await WEB_PUSH.state(view, view.device))?.deleted === false);
}

/** Gives the relay this account's snoozes and follows, unless it has these already. */
async function sendMarks(project: Project, again = false): Promise<void> {
  const [marks, sent] = await project.readConfirmed(async (view) => {
    const tasks: string[] = [];
    for await (const [task] of view.deviceData.scanClear(marksName(project.id, ""))) tasks.push(task);
    return [await wakeMarks(view, tasks), await view.deviceData.getClear(sentName(project))] as const;
  });
  const hash = hashFields("wake marks", JSON.stringify(marks));
  if (hash === sent && !again) return;
  await sendWakeMarks(project, marks);
  await project.session.updateDevice((data) => data.setClear([[sentName(project), hash]]));
}

/** Has this device woken for what comes to its inbox from a project. A repeat brings the relay up to date. */
export async function subscribe(project: Project, subscription: PushSubscription): Promise<void> {
  await project.sync();
  await ask(project, { action: "subscribe", ...subscription }).catch(async (error) => {
    // A relay that answers, but not to this call, is one from before push.
    if (hasCode(error, "RELAY_UNREACHABLE", "NOT_FOUND") && (await (await project.transport()).rulesVersion()) < 2)
      fail("UPGRADE_REQUIRED", "The relay is too old to send notifications. Whoever runs it must upgrade it.");
    throw error;
  });
  await tradeMarks(project.session);
  await sendMarks(project, true);
  await project.land(async (view) =>
    (await WEB_PUSH.state(view, view.device))?.deleted === false ? [] : [WEB_PUSH.put(view.device, {})],
  );
}

/** The relay comes first, since it is what wakes this device. */
export async function unsubscribe(project: Project): Promise<void> {
  await ask(project, { action: "unsubscribe" });
  await project.land((view) => WEB_PUSH.erase(view, view.device));
}

/** Spares this device a second push for entries up to `seq`, and any for what has been snoozed meanwhile. */
export async function noteWoken(project: Project, seq: number): Promise<void> {
  await Promise.all([ask(project, { action: "seen", seq }), sendMarks(project)]).catch((error) => {
    if (!(error instanceof OpenMatesError)) throw error;
  });
}
