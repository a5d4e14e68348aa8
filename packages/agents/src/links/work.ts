import {
  AI_NAMES,
  agentFlag,
  assignedAi,
  type Context,
  changeTasks,
  fail,
  GRANTED_AIS,
  type GrantedAi,
  hasCode,
  sdkOperations,
  suggest,
  type Task,
  verifyLink,
} from "@openmates/sdk";
import { writeBrief } from "../briefing/brief.ts";
import { requireTerminal } from "../drivers/terminal.ts";
import { driverOf, loadDriver } from "../registry/load.ts";
import { computerOf } from "../system/environment.ts";
import { agentOf, findTask, isResumable } from "./connection.ts";

/** How an agent's session on a task ended. */
export interface WorkResult {
  /** The task as it stands afterwards. */
  task: Task;
  /** The agent that was opened. */
  agent: GrantedAi;
  /** Null if the agent closed before a thread began. The task is then released. */
  thread_id: string | null;
  /** The agent's exit status. */
  exit_status: number;
}

async function firstInstalled(context: Context, agents: readonly GrantedAi[]): Promise<GrantedAi> {
  const faults: string[] = [];
  for (const ai of agents) {
    try {
      await (await driverOf(context, ai)).version();
      return ai;
    } catch (error) {
      if (!hasCode(error, "AGENT_UNAVAILABLE")) throw error;
      faults.push(error.message);
    }
  }
  return fail("AGENT_UNAVAILABLE", faults.join(" "));
}

/** Checks all that can be checked before the task is claimed. */
async function prepare(input: { id: string; agent?: GrantedAi }, context: Context) {
  const { task, name } = await findTask(context, input.id);
  const wanted = input.agent ?? agentOf(task);
  requireTerminal(wanted ? AI_NAMES[wanted] : "An agent");
  const ai = await firstInstalled(context, wanted ? [wanted] : GRANTED_AIS);
  const assigned = assignedAi(task.assignee);
  if (assigned && assigned !== ai) {
    const advice = suggest("To hand it over", "tasks.edit", { id: name, assign: agentFlag(ai) });
    fail("INVALID_STATE", `${name} is assigned to ${AI_NAMES[assigned]}.`, advice);
  }
  if (task.claim && task.card.link && isResumable(task.card.link)) {
    fail(
      "ALREADY_CLAIMED",
      `${name} is already claimed.`,
      suggest("To go on in its thread", "tasks.resume", { id: name }),
    );
  }
  return { id: task.id, name, ai };
}

export async function work(input: { id: string; agent?: GrantedAi }, context: Context): Promise<WorkResult> {
  const { id, name, ai } = await prepare(input, context);
  const { env, cwd } = computerOf(context.session);
  const project = await context.project();
  // Codex's shared daemon would keep the variable for every later thread, in any repository.
  const pinned = ai === "claude_code" ? { OPENMATES_PROJECT: project.id } : undefined;
  const usual = context.session.selectProject(await context.session.catalog());
  const driver = await loadDriver(ai, { env: { ...env, ...pinned } });
  const asAgent: Context = { ...context, caller: { ai, certain: true } };
  const brief = await writeBrief(context, id, !!pinned || usual?.id === project.id);
  await sdkOperations["tasks.claim"].run({ id }, asAgent);

  let began = false;
  async function onThread(thread: string): Promise<void> {
    began = true;
    const link = await verifyLink(context.session, ai, thread);
    await changeTasks({ ...context, caller: { ai, thread, certain: true } }, { id }, ({ card }) => ({
      set: { claimThread: thread, link: card.link?.provider === "opencode" ? undefined : link },
    }));
  }
  const { exitStatus, threadId } = await driver
    .open({ folder: cwd, title: name, prompt: `Work on ${name} from the openmates board.`, brief, onThread })
    .finally(() => (began ? undefined : sdkOperations["tasks.release"].run({ id }, context)));
  // Comments that came during the session have not been shown, so they stay unread.
  const task = await sdkOperations["tasks.show"].run({ id }, { ...context, refreshing: true });
  return { task, agent: ai, thread_id: threadId, exit_status: exitStatus };
}
