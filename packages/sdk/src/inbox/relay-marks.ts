// Snoozes and follows are kept from other members, so it is the relay that applies them to wakes.
import { type CallWait, MARKS_PER_REQUEST, OpenMatesError, type WakeMark } from "@openmates/protocol";
import { subscribedAccounts } from "../people/subscribers.ts";
import type { Project } from "../project/project.ts";
import type { ProjectView } from "../replica/view.ts";
import { EVERY_TASK, type Moment, marksOf } from "./marks.ts";

/** What the relay must know of these tasks' marks. What has been read is not among it. */
export async function wakeMarks(view: ProjectView, tasks: string[]): Promise<WakeMark[]> {
  const marks: WakeMark[] = [];
  for (const task of tasks.filter((id) => id !== EVERY_TASK)) {
    const add = (kind: WakeMark["kind"], { seq, time }: Moment, value: number): void =>
      void marks.push({ task, kind, value, seq, time });
    const { snoozed, follows } = await marksOf(view, task);
    if (snoozed) add("snoozed", snoozed, snoozed.until);
    if (follows) add("follows", follows, Number(follows.on));
  }
  return marks;
}

export async function sendWakeMarks(project: Project, marks: WakeMark[], wait?: CallWait): Promise<void> {
  for (let start = 0; start < marks.length; start += MARKS_PER_REQUEST) {
    const request = { action: "mark", marks: marks.slice(start, start + MARKS_PER_REQUEST) } as const;
    await (await project.transport()).webPush(project.id, request, wait);
  }
}

/** For tasks that were just marked, if this account has push on. What fails here, the subscribed device sends later. */
export async function tellRelay(project: Project, tasks: string[]): Promise<void> {
  const marks = await project.readConfirmed(async (view) =>
    (await subscribedAccounts(view)).includes(view.account) ? wakeMarks(view, tasks) : [],
  );
  await sendWakeMarks(project, marks, { brief: true }).catch((error) => {
    if (!(error instanceof OpenMatesError)) throw error;
  });
}
