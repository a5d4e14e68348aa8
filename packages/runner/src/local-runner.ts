import type { LocalRunner } from "@openmates/automation/computer/local-runner";
import { readSettings } from "@openmates/automation/computer/settings";
import type { Project } from "@openmates/sdk";
import { computerName } from "./config/name.ts";
import { liveLease, liveLeases, RUNNER_LEASE } from "./system/leases.ts";

const readSetup = async (project: Project) => (await import("./config/config.ts")).readSetup(project);

/** This computer's part in the portable operations. Each hook loads only what it needs. */
export const localRunner: LocalRunner = {
  name: async (session) => computerName(await readSettings(session)),
  runnerPid: async (session) => (await liveLease(session, RUNNER_LEASE))?.holder.pid,
  isWorking: async (session) => (await liveLeases(session)).size > 0,
  attend: async (...call) => (await import("./service/runner.ts")).attend(...call),
  tidyUnchanged: async (project, task) =>
    (await import("./merge/merge.ts")).tidyUnchanged(await readSetup(project), task),
  writeReports: async (...call) => (await import("./reports/report.ts")).reportHere(...call),
  requireReportWriter: async (project, task) =>
    (await import("./reports/request.ts")).chooseWriter(await readSetup(project), task),
  proposeSplit: async (...call) => (await import("./models/split-planner.ts")).propose(...call),
  readSkillFolder: async (...call) => (await import("./skills/operations.ts")).readSkillFolder(...call),
};
