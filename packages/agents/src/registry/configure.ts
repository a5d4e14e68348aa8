import { existsSync, realpathSync } from "node:fs";
import { resolve } from "node:path";
import {
  type Computer,
  type Context,
  changeSettings,
  fail,
  GRANTED_AIS,
  isEligible,
  retryWith,
  suggest,
} from "@openmates/sdk";
import type { OwnProgram } from "../drivers/own-program.ts";
import { isInside, realPaths } from "../sandbox/paths.ts";
import { parseAddress, parseKey } from "../system/endpoint.ts";
import { computerOf, homeOf } from "../system/environment.ts";
import { listAgents } from "./available.ts";
import type { Changes } from "./operations.ts";
import { type AgentSettings, changeAgentSettings } from "./settings.ts";
import type { AgentInfo, AgentList, AgentResult } from "./types.ts";

const CURSOR_API = "https://api.cursor.com";

export async function list(context: Context): Promise<AgentList> {
  const project = await context.project();
  await project.catchUp();
  const assignable: AgentList["assignable"] = [];
  for (const ai of GRANTED_AIS) if (await isEligible(context.session, ai, { sync: false })) assignable.push(ai);
  return { agents: await listAgents(project, computerOf(context.session).env), assignable };
}

async function show(context: Context, ai: AgentInfo["agent"]): Promise<AgentResult> {
  return { agent: (await list(context)).agents.find(({ agent }) => agent === ai) as AgentInfo };
}

/** A key never follows the address to another host. */
function cloudAccess(
  { apiKey: typed, url: address, insecure, command, env, writable, sandbox }: Changes,
  old: AgentSettings,
) {
  if (command?.length || env || writable || sandbox !== undefined)
    fail("USAGE", "Cursor Cloud takes a key, and no command.");
  const before = old.cursor_cloud;
  const url = address === undefined ? (before?.url ?? CURSOR_API) : parseAddress(address, CURSOR_API, insecure).href;
  const kept = before && new URL(before.url).origin === new URL(url).origin ? before.apiKey : undefined;
  const apiKey = typed === undefined ? kept : parseKey(typed);
  return {
    url,
    apiKey: apiKey ?? fail("USAGE", "Give Cursor's API key.", retryWith("To do so", { apiKey: null })),
  };
}

function ownPath(typed: string, { cwd, env, stateDir }: Computer): string {
  if (!existsSync(resolve(cwd, typed))) fail("INVALID_INPUT", `There is no ${resolve(cwd, typed)}. Create it first.`);
  const path = realpathSync(resolve(cwd, typed));
  if (
    isInside(path, ...realPaths([stateDir])) ||
    realPaths([homeOf(env), stateDir]).some((guarded) => isInside(guarded, path))
  )
    fail(
      "USAGE",
      `${path} would open your home or state folder to the agent. Name a folder that is the program's alone.`,
    );
  return path;
}

function ownProgram(changes: Changes, old: AgentSettings, computer: Computer): OwnProgram {
  const { agent, command, env, writable, sandbox, apiKey, url } = changes;
  if (apiKey !== undefined || url !== undefined) fail("USAGE", "Only Cursor Cloud takes a key or an address.");
  const before = agent === "acp" ? old.acp : old.command;
  const [program, ...args] = command?.length ? command : (before?.command ?? []);
  if (!program)
    fail("USAGE", "There is no program.", suggest("To give it", "agents.configure", { agent, command: null }));
  if (/^\S+\s/.test(program) && !program.includes("/"))
    fail("USAGE", "No shell reads the command, so give the program and each argument as a word of its own.");
  if (args.some((arg) => arg.includes("{prompt}")))
    fail("USAGE", "Other users can read a command line, so the prompt goes on stdin, or in {prompt_file}.");
  if (args.some((arg) => /^\{(model|effort)\}$/.test(arg)))
    fail("USAGE", "Join {model} and {effort} to their flags, as in --model={model}, so that both can be left out.");
  if (env?.some((name) => !/^[A-Za-z_]\w*$/.test(name)))
    fail("USAGE", "env takes a variable's name, not its value.", { field: "env" });
  // In a worktree, a relative path would name a file that an agent can rewrite.
  return {
    command: [program.includes("/") ? resolve(computer.cwd, program) : program, ...args],
    env: env ?? before?.env ?? [],
    writable:
      writable?.filter((typed) => typed !== "none").map((typed) => ownPath(typed, computer)) ?? before?.writable ?? [],
    sandbox: sandbox ?? before?.sandbox ?? true,
  };
}

export async function configure(changes: Changes, context: Context): Promise<AgentResult> {
  const { agent } = changes;
  await changeAgentSettings(context.session, (old) => ({
    [agent]:
      agent === "cursor_cloud" ? cloudAccess(changes, old) : ownProgram(changes, old, computerOf(context.session)),
  }));
  return show(context, agent);
}

export async function remove(agent: keyof AgentSettings, context: Context): Promise<AgentResult> {
  await changeAgentSettings(context.session, () => ({ [agent]: undefined }));
  return show(context, agent);
}

export async function allowCloud(allowed: boolean, context: Context): Promise<AgentResult> {
  await changeSettings(await context.project(), { cursor_cloud: allowed || null });
  return show(context, "cursor_cloud");
}
