export type { RunnerLimitsResult, RunnerSettingsResult } from "./config/configure.ts";
export { runnerOperations } from "./operations/table.ts";
export type { RunnerStart, RunnerStop } from "./service/background.ts";
export type { RunnerInstallation } from "./service/install.ts";
