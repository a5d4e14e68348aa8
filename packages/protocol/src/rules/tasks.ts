import type { Assignee, ChangeOf } from "../changes.ts";
import { fail, suggest } from "../errors.ts";
import { type Claim, rowKey, type TaskRow } from "../rows.ts";
import {
  assignedAccount,
  assignedAi,
  assigneeAfter,
  HELD,
  isByAi,
  needsApproval,
  sameAssignee,
  shortId,
} from "../tasks.ts";
import { type ActiveAi, AI_NAMES, isClosed, needsGrant, PEOPLE, type Status } from "../vocabulary.ts";
import { type Judging, type Rule, requireBase, WRITERS } from "./rule.ts";

/** A task that is not erased. It may be in the trash. */
export function storedTask(task: string, { get }: Judging): TaskRow {
  const row = get(rowKey.task(task));
  return row && !row.deleted ? row : fail("TASK_NOT_FOUND", `There is no task ${task}. It may have been deleted.`);
}

export function liveTask(task: string, judging: Judging): TaskRow {
  const row = storedTask(task, judging);
  return row.trashed ? fail("TASK_NOT_FOUND", `${shortId(row.number)} is in the trash.`) : row;
}

function assigneeReads(assignee: Assignee | undefined): string[] {
  const account = assignedAccount(assignee);
  return account ? [rowKey.member(account)] : [];
}

function checkAssignee(assignee: Assignee, { author, commit, get }: Judging): void {
  const account = assignedAccount(assignee);
  if (account && !get(rowKey.member(account))?.role)
    fail("FORBIDDEN", "Tasks can be assigned only to current members.");
  const ai = assignedAi(assignee);
  if (needsGrant(ai) && !author.grants.includes(ai)) {
    const agent = ai.replace("_", "-");
    if (get(rowKey.device(commit.device))?.browser) {
      const message = `The first assignment to ${AI_NAMES[ai]} in this project needs a computer.`;
      fail("TASK_EXTERNAL_AI_NOT_ELIGIBLE", message);
    }
    fail(
      "TASK_EXTERNAL_AI_NOT_ELIGIBLE",
      `This account cannot assign work to ${AI_NAMES[ai]} until it has created a task from one of its threads.`,
      suggest("To set it up and do that, with one model call", "setup", { agent, yes: true, firstTask: true }),
    );
  }
}

function checkAiStatus(from: Status | null, to: Status, actor: ActiveAi | undefined, { author, log }: Judging): void {
  if (isByAi(actor, author.role) && needsApproval(from, to, log)) {
    fail("FORBIDDEN", "An AI cannot approve work. Submit it, and a person approves it.");
  }
}

type Holder = Pick<TaskRow, "claim" | "assignee">;

function claim(row: TaskRow, change: ChangeOf<"task.update">, { commit }: Judging): Holder {
  if (row.claim) fail("ALREADY_CLAIMED", `${shortId(row.number)} is already claimed.`);
  if (isClosed(row.status) || row.status === "awaiting_approval")
    fail("INVALID_STATE", `${shortId(row.number)} is ${row.status}, so it cannot be claimed.`);
  if (change.status !== "in_progress" || change.assignee !== undefined) {
    fail("INVALID_COMMIT", "A claim moves a task to in_progress and names no assignee.");
  }
  const { account, time } = commit;
  const held: Claim = { account, ai: change.actor ?? null, time, assigned: !row.assignee };
  // The claimant is the one who works, so this assignment needs no grant and gives none.
  return { claim: held, assignee: assigneeAfter(change, account, row.assignee) };
}

function reassign(row: TaskRow, change: ChangeOf<"task.update">, judging: Judging): Holder {
  if (change.assignee !== undefined && !sameAssignee(change.assignee, row.assignee)) {
    checkAssignee(change.assignee, judging);
    return { claim: null, assignee: change.assignee };
  }
  return { claim: HELD.includes(change.status ?? row.status) ? row.claim : null, assignee: row.assignee };
}

function checkVerdict(row: TaskRow, change: ChangeOf<"task.update">, { author }: Judging): void {
  if (isByAi(change.actor, author.role)) fail("FORBIDDEN", `An AI cannot ${change.action} work. A person must.`);
  if (row.status !== "awaiting_approval") {
    fail("INVALID_STATE", `${shortId(row.number)} is ${row.status}, not awaiting approval.`);
  }
  if (change.status !== (change.action === "approve" ? "done" : "in_progress")) {
    fail("INVALID_COMMIT", "Approving moves a task to done, and rejecting to in_progress.");
  }
}

export const createTask: Rule<ChangeOf<"task.create">> = {
  roles: WRITERS,
  content: true,
  reads: (change) => [rowKey.task(change.task), ...assigneeReads(change.assignee)],
  apply({ task, status, assignee, actor, body }, judging) {
    const { commit, at, log, get, set } = judging;
    if (log.kind !== "project") fail("INVALID_COMMIT", "An account's log holds no tasks.");
    if (get(rowKey.task(task))) fail("ALREADY_EXISTS", `The id ${task} has been used.`);
    checkAssignee(assignee, judging);
    checkAiStatus(null, status, actor, judging);
    const number = log.tasks + 1;
    set(rowKey.log, { ...log, tasks: number });
    set(rowKey.number(number), task);
    set(rowKey.task(task), {
      number,
      version: 1,
      status,
      assignee,
      claim: null,
      createdAt: commit.time,
      updatedAt: commit.time,
      card: at,
      body: body ? at : null,
      deleted: false,
    });
    judging.appendLifecycle(task, null, status);
  },
};

export const updateTask: Rule<ChangeOf<"task.update">> = {
  roles: WRITERS,
  content: true,
  reads: (change) => [rowKey.task(change.task), ...assigneeReads(change.assignee)],
  apply(change, judging) {
    const row = liveTask(change.task, judging);
    requireBase(change.base, row.version, shortId(row.number));
    const status = change.status ?? row.status;
    if (change.action === "approve" || change.action === "reject") checkVerdict(row, change, judging);
    checkAiStatus(row.status, status, change.actor, judging);
    judging.set(rowKey.task(change.task), {
      ...row,
      ...(change.action === "claim" ? claim : reassign)(row, change, judging),
      version: row.version + 1,
      status,
      updatedAt: judging.commit.time,
      card: change.card ? judging.at : row.card,
      body: change.body ? judging.at : row.body,
    });
    if (status !== row.status) judging.appendLifecycle(change.task, row.status, status);
  },
};

export const deleteTask: Rule<ChangeOf<"task.delete">> = {
  roles: PEOPLE,
  reads: (change) => [rowKey.task(change.task), rowKey.discussion(change.task)],
  apply({ task, base }, judging) {
    const row = storedTask(task, judging);
    requireBase(base, row.version, shortId(row.number));
    // Comments raise no version, and a move must not erase one that it has not copied.
    const discussed = judging.get(rowKey.discussion(task)) ?? 0;
    if (discussed > judging.commit.seen.seq && discussed !== judging.at[0])
      fail("VERSION_CONFLICT", `The comments of ${shortId(row.number)} have changed. Read it again and retry.`);
    judging.set(rowKey.task(task), { ...row, version: row.version + 1, updatedAt: judging.commit.time, deleted: true });
  },
};

export const addGrant: Rule<ChangeOf<"grant.add">> = {
  roles: WRITERS,
  reads: () => [],
  apply({ ai }, { commit, author, set }) {
    if (!author.grants.includes(ai)) set(rowKey.member(commit.account), { ...author, grants: [...author.grants, ai] });
  },
};
