import {
  type Author,
  isClosed,
  memberName,
  nameOf,
  type ProjectView,
  type RemovedDevice,
  roleOf,
  type TaskSummary,
  untrustedBrowsers,
} from "@openmates/sdk";
import { settingsOf, type Trust } from "../computer/settings.ts";
import { judgeConsent } from "../consent/consent.ts";
import { piecesOf } from "../consent/pieces.ts";
import { requestPieces } from "../consent/request.ts";
import { MEMORY, MEMORY_ID } from "../records/memory.ts";
import { newestRun, ORDERS, stateOf } from "../records/run.ts";
import { SCHEDULE } from "../records/schedule.ts";
import { isUsable, readSkills, SKILL } from "../records/skill.ts";
import type { HeldItem } from "../results/devices.ts";
import { holdOn } from "../schedules/hold.ts";
import { isOpen } from "../states.ts";
import { admittedInDoubt, countsHere } from "../trust/authors.ts";
import { type TrustPolicy, trustPolicy } from "../trust/shared-records.ts";
import { footprintOf } from "./footprint.ts";

export type Held = Omit<HeldItem, "project">;

const TASKS_AT_ONCE = 200;

/** Whether what a device wrote counted on this computer before its removal. */
export async function countedHere(view: ProjectView, { id, account }: RemovedDevice): Promise<boolean> {
  const counts = await countsHere(view, (await settingsOf(view)).trust);
  return counts(account) && !(await untrustedBrowsers(view)).has(id);
}

async function* heldSchedules(view: ProjectView, policy: TrustPolicy, device: string): AsyncGenerator<Held> {
  for (const [id] of await SCHEDULE.list(view)) {
    const hold = await holdOn(view, id, policy);
    const schedule = [...hold.authors, ...hold.secretHolders].includes(device) && (await SCHEDULE.current(view, id));
    if (schedule && !schedule.value.paused)
      yield { kind: schedule.value.hook ? "webhook" : "schedule", id, title: schedule.value.title };
  }
}

async function heldOfTask(
  view: ProjectView,
  task: TaskSummary,
  device: string,
  trust?: Trust,
): Promise<Held | undefined> {
  const newest = await newestRun(view, task.id);
  const run = newest && isOpen(await stateOf(view, newest, task)) ? newest : undefined;
  const starts = run || (task.card.autoClaim && task.status === "todo");
  const pieces = [...(starts ? await requestPieces(view, task, run) : []), ...(await piecesOf(view, task))];
  const its = pieces.filter(({ authors }) => authors.some((author) => author.device === device));
  const names = { id: nameOf(view, task), title: task.card.title };
  if (its.length > 0 && (await judgeConsent(view, task, its, trust)).pending.length > 0)
    return { kind: "task", ...names };
  if (!newest || !(run || task.status === "awaiting_approval")) return undefined;
  for await (const { value, seq } of ORDERS.versions(view, newest.id))
    if (value.type === (run ? "approve" : "merge") && (await view.signerOf(seq)) === device)
      return { kind: "approval", ...names };
}

/** What vouching for a removed device would set going again on this computer. Tasks come last, since they may be many. */
export async function* heldBy(view: ProjectView, device: RemovedDevice): AsyncGenerator<Held> {
  const policy = await trustPolicy(view);
  const counted = await countedHere(view, device);
  // Any member's schedule makes tasks, trusted or not, so a project's owners hear of each.
  if (counted || (await roleOf(view)) === "owner") yield* heldSchedules(view, policy, device.id);
  if (!counted) return;
  const { subjects, suspects } = await footprintOf(view, device);
  const isIts = (author: Author): boolean => author.device === device.id;
  const memory = subjects.includes(MEMORY.subject(MEMORY_ID)) && (await MEMORY.trusted(view, MEMORY_ID, policy));
  if (memory && memory.usable !== memory.current && memory.authors.some(isIts))
    yield { kind: "memory", id: "memory", title: "The project's memory" };
  for (const skill of subjects.some((subject) => subject.startsWith(SKILL.subject(""))) ? await readSkills(view) : [])
    if (isIts(skill.author) && !isUsable(skill, policy) && !skill.value.hasCode)
      yield { kind: "skill", id: skill.value.name, title: skill.value.description };
  const { trust } = await settingsOf(view);
  for (const [account, by] of trust?.all ? await admittedInDoubt(view) : [])
    if (by === device.id && account !== view.account && !trust?.members?.includes(account))
      yield { kind: "member", id: account.slice(0, 16), title: await memberName(view, account) };

  for await (const [, held] of judgeTasks(view, device, suspects)) if (held) yield held;
}

/** Each of these tasks' ids, and what of the device's is held there. */
export async function* judgeTasks(
  view: ProjectView,
  device: RemovedDevice,
  ids: string[],
): AsyncGenerator<[string, Held | undefined]> {
  const { trust } = await settingsOf(view);
  for (let start = 0; start < ids.length; start += TASKS_AT_ONCE) {
    const batch = ids.slice(start, start + TASKS_AT_ONCE);
    // The index gives tasks in an order of its own.
    const tasks = (await view.tasks(batch)).sort((a, b) => batch.indexOf(a.id) - batch.indexOf(b.id));
    for (const task of tasks)
      yield [task.id, isClosed(task.status) ? undefined : await heldOfTask(view, task, device.id, trust)];
  }
}
