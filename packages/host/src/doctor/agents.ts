import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import { loadDriver } from "@openmates/agents/drivers";
import { registeredServer } from "@openmates/agents/setup";
import {
  AI_NAMES,
  agentFlag,
  type Computer,
  GRANTED_AIS,
  type GrantedAi,
  isEligible,
  OpenMatesError,
  type Session,
  suggest,
} from "@openmates/sdk";
import { type Finding, finding } from "./check.ts";

async function checkAgent(session: Session, { env, stateDir }: Computer, ai: GrantedAi): Promise<Finding> {
  const name = AI_NAMES[ai];
  const agent = agentFlag(ai);
  const setup = suggest("Run", "setup", { agent });
  let server: ReturnType<typeof registeredServer>;
  let version: string;
  try {
    server = registeredServer(ai, env);
    version = await (await loadDriver(ai, { env })).version();
  } catch (error) {
    if (!(error instanceof OpenMatesError)) throw error;
    // Nobody needs both agents, or either.
    const unused = !server && (error.cause as NodeJS.ErrnoException | undefined)?.code === "ENOENT";
    return unused ? finding(name, "note", "Not installed.") : finding(name, "fault", error.message, error);
  }
  if (!server) return finding(name, "note", `Version ${version}, without the board's MCP server.`, setup);
  const gone = [server.command, ...(server.args ?? [])].find((path) => isAbsolute(path) && !existsSync(path));
  if (gone) return finding(name, "fault", `Its MCP server is started with ${gone}, which is gone.`, setup);
  const served = server.env?.OPENMATES_STATE_DIR ?? stateDir;
  if (served !== stateDir) return finding(name, "fault", `Its MCP server uses another state folder, ${served}.`, setup);
  if (await isEligible(session, ai))
    return finding(name, "ok", `Version ${version}, set up, and can be assigned tasks.`);
  const firstTask = suggest("Run", "setup", { agent, firstTask: true });
  return finding(name, "note", `Version ${version}, set up, but cannot be assigned tasks yet.`, firstTask);
}

export async function checkAgents(session: Session): Promise<Finding[]> {
  const { computer } = session.services;
  return computer ? Promise.all(GRANTED_AIS.map((ai) => checkAgent(session, computer, ai))) : [];
}
