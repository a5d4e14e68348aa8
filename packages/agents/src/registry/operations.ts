import { about, choice, flag, operation, optional, type Parsed, several } from "@openmates/sdk";
import * as z from "zod/mini";
import type { AgentList, AgentResult } from "./types.ts";

const handlers = () => import("./configure.ts");
const configurable = () =>
  about(choice("configurable agent", ["acp", "command", "cursor_cloud"]), "acp, command or cursor-cloud");

const configureFields = () => ({
  agent: configurable(),
  command: optional(several(z.string()), "The program, then its arguments"),
  env: optional(several(z.string()), "A secret variable that the program needs. It gets no others"),
  writable: optional(several(z.string()), "A file or folder of the program's own, such as where it keeps its login"),
  sandbox: flag("Keep it from your credentials, and from writing anything else (default: yes)"),
  apiKey: optional(z.string(), "Cursor's API key"),
  url: optional(z.string(), "Cursor's API, if it is reached through a proxy"),
  insecure: flag("Allow plain HTTP off this computer"),
});
export type Changes = Parsed<ReturnType<typeof configureFields>>;

const cloudSwitch = (allowed: boolean, description: string) =>
  operation({
    description,
    agentShell: allowed ? undefined : ["agent"],
    args: ["agent"],
    input: () => ({ agent: about(choice("cloud agent", ["cursor_cloud"]), "cursor-cloud") }),
    run: async (_input, context): Promise<AgentResult> => (await handlers()).allowCloud(allowed, context),
  });

export const agentOperations = {
  "agents.list": operation({
    description: "List the agents that a runner can start, and which are ready on this computer",
    agentShell: [],
    run: async (_input, context): Promise<AgentList> => (await handlers()).list(context),
  }),
  "agents.configure": operation({
    description: "Set this computer's ACP agent, its custom command, or its key for Cursor Cloud",
    args: ["agent"],
    input: configureFields,
    run: async (input, context): Promise<AgentResult> => (await handlers()).configure(input, context),
  }),
  "agents.remove": operation({
    description: "Erase an agent's command or key from this computer",
    args: ["agent"],
    input: () => ({ agent: configurable() }),
    run: async ({ agent }, context): Promise<AgentResult> => (await handlers()).remove(agent, context),
  }),
  "agents.enable": cloudSwitch(true, "Let members send this project's tasks to Cursor Cloud, in the clear"),
  "agents.disable": cloudSwitch(false, "Send no more of this project's tasks to Cursor Cloud"),
};
