import { spawn } from "node:child_process";
import { readSettings } from "@openmates/agents/assistant/settings";
import { outsideAnyThread } from "@openmates/agents/drivers/environment";
import { type ActiveAi, assignedAi, fail, type Project, type TaskSummary } from "@openmates/sdk";
import { canOnlyRead } from "../job/ask.ts";
import { readSetup, type Setup } from "../loop/site.ts";
import { taskOf } from "../runs/store.ts";

/** The task's own agent if it is installed here, else the built-in assistant. */
export async function chooseWriter(
  { project, agents, own }: Setup,
  { assignee, claim, card }: TaskSummary,
): Promise<ActiveAi> {
  if (own.reports === false)
    fail("NOT_CONFIGURED", "Reports are turned off on this computer. See: openmates runner configure --reports");
  const agent = agents.find((installed) => installed === (assignedAi(assignee) ?? claim?.ai ?? card.link?.provider));
  if (agent && canOnlyRead(agent)) return agent;
  if (await readSettings(project.session)) return "openmates";
  return fail(
    "NOT_CONFIGURED",
    "The task has no agent that can write a report here, and the built-in assistant has no endpoint. See: openmates assistant configure",
  );
}

/** Starts a process that outlives this one and writes the report, if anyone here can. A run's computer writes its own. */
export async function requestReport(project: Project, taskId: string): Promise<void> {
  if (project.session.services.computer?.env.OPENMATES_NO_BACKGROUND) return;
  const setup = await readSetup(project);
  const task = await project.readLocal((view) => taskOf(view, taskId));
  if (!task || task.card.merge || !(await chooseWriter(setup, task).catch(() => undefined))) return;
  const {
    program: [node = "", ...script],
    cwd,
    env,
    stateDir,
  } = setup.computer;
  const args = [...script, "tasks", "review", taskId, "--retry", "--project", project.id];
  const own = { ...outsideAnyThread(env), OPENMATES_STATE_DIR: stateDir };
  spawn(node, args, { cwd, env: own, detached: true, stdio: "ignore" })
    .on("error", () => {})
    .unref();
}
