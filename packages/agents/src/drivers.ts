// Starts agents for unattended work.

export { repositoryUrl } from "./drivers/cursor-cloud/branch.ts";
export type { AgentEvent, AgentSession, Effort, EndEvent, PermissionEvent } from "./drivers/driver.ts";
export { driverFor, listAgents } from "./registry/available.ts";
export { loadDriver } from "./registry/load.ts";
