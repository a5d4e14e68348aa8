import { spawn } from "node:child_process";
import { readSettings } from "@openmates/agents";
import { outsideAnyThread } from "@openmates/agents/system";
import { type ActiveAi, assignedAi, fail, type Project, type TaskSummary } from "@openmates/sdk";
import { readSetup, type Setup } from "../config/config.ts";
import { canOnlyRead } from "../models/ask.ts";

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

/** Starts one process that outlives this one and writes the reports, if anyone here can. A run's computer writes its own. */
export async function requestReports(project: Project, taskIds: string[]): Promise<void> {
  if (project.session.services.computer?.env.OPENMATES_NO_BACKGROUND) return;
  const setup = await readSetup(project);
  const due: string[] = [];
  for (const task of await project.readLocal((view) => view.tasks(taskIds)))
    if (!task.card.merge && (await chooseWriter(setup, task).catch(() => undefined))) due.push(task.id);
  const [first, ...others] = due;
  if (!first) return;
  const {
    program: [node = "", ...script],
    cwd,
    env,
    stateDir,
  } = setup.computer;
  const args = [
    ...script,
    "tasks",
    "review",
    first,
    "--retry",
    ...others.map((id) => `--also=${id}`),
    "--project",
    project.id,
  ];
  const own = { ...outsideAnyThread(env), OPENMATES_STATE_DIR: stateDir };
  spawn(node, args, { cwd, env: own, detached: true, stdio: "ignore" })
    .on("error", () => {})
    .unref();
}
