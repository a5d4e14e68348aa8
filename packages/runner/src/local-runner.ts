import type { LocalRunner } from "@openmates/automation/computer/local-runner";
import { readSettings } from "@openmates/automation/computer/settings";
import { computerName } from "./config/name.ts";
import { liveLease, liveLeases, RUNNER_LEASE } from "./system/leases.ts";
import { requireSupportedSystem } from "./system/supported.ts";

/** This computer's part in the portable operations. Each hook loads only what it needs. */
export const localRunner: LocalRunner = {
  name: async (session) => computerName(await readSettings(session)),
  requireSupportedSystem,
  runnerPid: async (session) => (await liveLease(session, RUNNER_LEASE))?.holder.pid,
  isWorking: async (session) => (await liveLeases(session)).size > 0,
  attend: async (...call) => (await import("./service/runner.ts")).runInForeground(...call),
  tidyUnchanged: async (...call) => (await import("./merge/clean-up.ts")).tidyUnchanged(...call),
  updateOutlook: async (...call) => (await import("./merge/outlook.ts")).updateOutlookNow(...call),
  inspectWork: async (...call) => (await import("./merge/preview.ts")).inspectWork(...call),
  startPreview: async (...call) => (await import("./merge/preview.ts")).startPreview(...call),
  awaitPreview: async (...call) => (await import("./merge/preview.ts")).awaitPreview(...call),
  writeReports: async (...call) => (await import("./reports/report.ts")).reportHere(...call),
  requireReportWriter: async (project, task) =>
    (await import("./reports/request.ts")).chooseWriter(
      await (await import("./config/config.ts")).readConfig(project),
      task,
    ),
  proposeSplit: async (...call) => (await import("./models/split-planner.ts")).propose(...call),
  readSkillFolder: async (...call) => (await import("./files/skill-folders.ts")).readSkillFolder(...call),
};
