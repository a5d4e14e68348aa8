import { join } from "node:path";
import { SANDBOX_PROGRAM, sandboxArguments } from "../sandbox/command.ts";
import { holds, isInside, realPaths } from "../sandbox/paths.ts";
import { portVariables } from "../sandbox/ports.ts";
import { viewOf } from "../sandbox/view.ts";
import type { Environment } from "../system/environment.ts";
import type { PrivateFolder } from "../system/private-folder.ts";
import { Child } from "./child.ts";
import type { Program } from "./program.ts";
import type { PreparedRun } from "./turns.ts";

/** What an agent with no sandbox of its own needs besides the run's folder. */
export interface AgentPaths {
  /** Where it keeps its login and its threads. It can read and write these, even where they would be denied. */
  own: string[];
  /** Those among them through which it could start a program in the user's own next session. */
  frozen?: string[];
}

interface Start {
  args: string[];
  env?: Environment;
  /** Null if the computer's owner has turned the sandbox off. */
  paths: AgentPaths | null;
  scratch: PrivateFolder;
}

/** Starts an agent in the sandbox that the check runs in, with the network left open for its model. */
export function startSandboxed(program: Program, run: PreparedRun, start: Start): Child {
  const { args, paths, scratch } = start;
  const env = { ...portVariables(run.ports), ...start.env };
  const { folder, deniedPaths, frozenPaths = [], mcpSocket, readOnly } = run;
  if (!paths) return new Child(program, args, { cwd: folder, env });
  const command = [program.command, ...args];
  const own = realPaths(paths.own);
  const sockets = mcpSocket ? [mcpSocket] : [];
  const frozen = [join(folder, ".git"), ...frozenPaths, ...(paths.frozen ?? [])];
  const view = viewOf(program.env, {
    ...run,
    needed: [...paths.own, ...frozen, scratch.path, ...sockets],
    programs: [...command, run.mcpServer?.command ?? "", ...(run.mcpServer?.args ?? [])],
    deniedPaths: deniedPaths.filter((path) => !isInside(path, ...own) && !holds(path, sockets)),
  });
  const policy = {
    folder,
    view,
    writable: readOnly ? own : [...own, folder],
    frozen,
    sockets,
    network: true,
    ports: run.ports,
  };
  const sandboxed = sandboxArguments(command, policy, scratch.path);
  return new Child(program, sandboxed, { cwd: folder, env: { ...view.variables, ...env }, command: SANDBOX_PROGRAM });
}
