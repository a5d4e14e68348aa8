import { readSettings as readAssistant } from "@openmates/agents";
import { outsideAnyThread } from "@openmates/agents/system";
import { type ActiveAi, assignedAi, fail, type Project, suggest, type TaskSummary } from "@openmates/sdk";
import { type RunnerConfig, readConfig } from "../config/config.ts";
import { canOnlyRead } from "../models/ask.ts";
import { startDetached } from "../system/processes.ts";

/** Chooses the task's own agent if it is installed here, else the built-in assistant. */
export async function chooseWriter(
  { project, agents, settings }: RunnerConfig,
  { assignee, claim, card }: TaskSummary,
): Promise<ActiveAi> {
  if (settings.reports === false)
    fail(
      "NOT_CONFIGURED",
      "Reports are turned off on this computer.",
      suggest("See", "runner.configure", { reports: true }),
    );
  const agent = agents.find((installed) => installed === (assignedAi(assignee) ?? claim?.ai ?? card.link?.provider));
  if (agent && canOnlyRead(agent)) return agent;
  if (await readAssistant(project.session)) return "openmates";
  const cause = "The task has no agent that can write a report here, and the built-in assistant has no endpoint.";
  return fail("NOT_CONFIGURED", cause, suggest("See", "assistant.configure"));
}

/** Starts one process that outlives this one and writes the reports, if anyone here can. A run's computer writes its own. */
export async function requestReports(project: Project, taskIds: string[]): Promise<void> {
  if (project.session.services.computer?.env.OPENMATES_NO_BACKGROUND) return;
  const config = await readConfig(project);
  const due: string[] = [];
  for (const task of await project.readLocal((view) => view.tasks(taskIds)))
    if (!task.card.merge && (await chooseWriter(config, task).catch(() => undefined))) due.push(task.id);
  const [first, ...others] = due;
  if (!first) return;
  const also = others.map((id) => `--also=${id}`);
  const args = ["tasks", "review", first, "--retry", ...also, "--project", project.id];
  startDetached(config.computer, args, outsideAnyThread(config.computer.env)).on("error", () => {});
}
