import type { Environment } from "@openmates/agents/system";
import { type ActiveAi, needsGrant } from "@openmates/sdk";
import { withoutFilters } from "../git/filters.ts";
import type { Worktree } from "../git/worktree.ts";

/** Keeps the git that an agent or its driver runs outside any sandbox from starting what the agent wrote. */
export async function agentEnvironment(agent: ActiveAi, worktree: Worktree, env: Environment): Promise<Environment> {
  // This driver merges the cloud's commits in the worktree, which takes working filters.
  if (agent === "cursor_cloud") return { ...env, ...(await worktree.variables()) };
  return needsGrant(agent) ? withoutFilters(worktree.path, env) : env;
}
