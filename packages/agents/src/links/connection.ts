import {
  AI_NAMES,
  agentFlag,
  assignedAi,
  type Context,
  changeTasks,
  fail,
  type GrantedAi,
  hasCode,
  nameOf,
  needsGrant,
  providerName,
  requireReplaceable,
  resolveTask,
  retryWith,
  type Session,
  suggest,
  type TaskSummary,
  type ThreadLink,
  UUID_PATTERN,
  verifyLink,
} from "@openmates/sdk";
import type { LiveThread, ThreadStatus } from "../drivers/driver.ts";
import { driverOf } from "../registry/load.ts";

/** An agent's thread that a task is linked to. */
export interface Connection {
  /** The agent that has it, such as `codex`. */
  provider: string;
  /** The thread's id. */
  id: string;
  /** Its title, if it has one. */
  title: string | null;
  /** What it is doing on this computer. */
  status: ThreadStatus;
  /** Opens the thread in the agent's desktop app, where it has one. */
  url: string | null;
  /** False for a legacy link, and for an imported one until `connect` verifies it. */
  resumable: boolean;
}

/** A task with its linked thread. */
export interface TaskConnection {
  /** The task's UUID. */
  task_id: string;
  /** Null if it has no link. */
  connection: Connection | null;
}

/** How a resumed thread ended. */
export interface ResumeResult {
  /** The task's UUID. */
  task_id: string;
  /** The agent's exit status. */
  exit_status: number;
}

export async function findTask({ project }: Context, id: string): Promise<{ task: TaskSummary; name: string }> {
  return (await project()).read(async (view) => {
    const task = await resolveTask(view, id);
    return { task, name: nameOf(view, task) };
  });
}

export function agentOf({ assignee, card }: TaskSummary): GrantedAi | undefined {
  return [assignedAi(assignee), card.link?.provider].find(needsGrant);
}

/** A link is another member's data, so any of its fields may be anything. */
export function isResumable(link: ThreadLink): link is ThreadLink & { provider: GrantedAi } {
  return needsGrant(link.provider) && !link.imported && UUID_PATTERN.test(link.id);
}

function present(link: ThreadLink, live?: LiveThread): Connection {
  const { provider, id } = link;
  const resumable = isResumable(link);
  const url = resumable && provider === "codex" ? `codex://threads/${id}` : null;
  return { provider, id, title: live?.title ?? link.title, status: live?.status ?? "unknown", url, resumable };
}

async function describeLink(context: Context, link: ThreadLink, quiet = false): Promise<Connection> {
  if (!isResumable(link)) return present(link);
  try {
    return present(link, await (await driverOf(context, link.provider)).readStatus(link.id));
  } catch (error) {
    if (!hasCode(error, "THREAD_NOT_FOUND", "AGENT_UNAVAILABLE", "AGENT_FAILED")) throw error;
    // The thread may be on another member's computer, and the link is worth showing all the same.
    const elsewhere = `${AI_NAMES[link.provider]} does not have this thread on this computer.`;
    const cause = error.code === "THREAD_NOT_FOUND" ? elsewhere : error.message;
    if (!quiet) context.session.notify("warning", `The thread's status is unknown. ${cause}`);
    return present(link);
  }
}

/** With nothing to say whose thread it is, Codex is asked first, and its answer is the one reported. */
async function verifyWithEither(session: Session, thread: string): Promise<ThreadLink> {
  try {
    return await verifyLink(session, "codex", thread);
  } catch (error) {
    if (!hasCode(error, "THREAD_NOT_FOUND", "AGENT_UNAVAILABLE")) throw error;
    return verifyLink(session, "claude_code", thread).catch(() => Promise.reject(error));
  }
}

export async function connect(
  input: { id: string; thread?: string; agent?: GrantedAi },
  context: Context,
): Promise<TaskConnection> {
  const { caller, session } = context;
  const { task } = await findTask(context, input.id);
  const thread =
    input.thread ??
    caller?.thread ??
    fail("USAGE", "There is no thread to link.", retryWith("To name one", { thread: null }));
  const own = thread === caller?.thread && needsGrant(caller.ai) ? caller.ai : undefined;
  const ai = input.agent ?? own ?? agentOf(task);
  const link = await (ai ? verifyLink(session, ai, thread) : verifyWithEither(session, thread));
  await changeTasks(context, { id: task.id }, (current, view) => {
    requireReplaceable(current.card.link, nameOf(view, current));
    return { set: { link } };
  });
  return { task_id: task.id, connection: await describeLink(context, link) };
}

export async function readConnection(
  { id, quiet }: { id: string; quiet?: boolean },
  context: Context,
): Promise<TaskConnection> {
  const { task } = await findTask(context, id);
  return { task_id: task.id, connection: task.card.link ? await describeLink(context, task.card.link, quiet) : null };
}

function refuseResume(link: ThreadLink, name: string): never {
  const { provider, id } = link;
  const label = providerName(provider);
  if (!needsGrant(provider)) fail("INVALID_STATE", `${name}'s link to ${label} can be read, but not resumed.`);
  if (!UUID_PATTERN.test(id)) fail("INVALID_STATE", `${name}'s link does not hold a thread's UUID. Connect it again.`);
  return fail(
    "INVALID_STATE",
    `${name}'s link was imported, and ${label} has not verified it.`,
    suggest("To verify it", "tasks.connect", { id: name, agent: agentFlag(provider), thread: id }),
  );
}

export async function resume(id: string, context: Context): Promise<ResumeResult> {
  const { task, name } = await findTask(context, id);
  const link =
    task.card.link ??
    fail(
      "INVALID_STATE",
      `${name} has no linked thread.`,
      suggest("To open a new one on it", "tasks.work", { id: name }),
    );
  if (!isResumable(link)) refuseResume(link, name);
  return { task_id: task.id, exit_status: await (await driverOf(context, link.provider)).resume(link.id) };
}
