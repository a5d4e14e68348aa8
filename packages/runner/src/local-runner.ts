import type { LocalRunner } from "@openmates/automation/computer/local-runner";
import { readSettings } from "@openmates/automation/computer/settings";
import type { Project } from "@openmates/sdk";
import { liveLease, liveLeases, RUNNER_LEASE } from "./computer/leases.ts";
import { computerName } from "./computer/name.ts";

const readSetup = async (project: Project) => (await import("./loop/site.ts")).readSetup(project);

/** This computer's part in the portable operations. Each hook loads only what it needs. */
export const localRunner: LocalRunner = {
  name: async (session) => computerName(await readSettings(session)),
  runnerPid: async (session) => (await liveLease(session, RUNNER_LEASE))?.holder.pid,
  isWorking: async (session) => (await liveLeases(session)).size > 0,
  attend: async (...call) => (await import("./loop/runner.ts")).attend(...call),
  tidyUnchanged: async (project, task) =>
    (await import("./review/merge.ts")).tidyUnchanged(await readSetup(project), task),
  writeReports: async (...call) => (await import("./review/report.ts")).reportHere(...call),
  requireReportWriter: async (project, task) =>
    (await import("./review/request.ts")).chooseWriter(await readSetup(project), task),
  proposeSplit: async (...call) => (await import("./split/planner.ts")).propose(...call),
  readSkillFolder: async (...call) => (await import("./skills/operations.ts")).readSkillFolder(...call),
};
