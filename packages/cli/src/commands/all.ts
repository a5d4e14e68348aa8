import type { Commands } from "../core/command.ts";
import { accountCommands } from "./account.ts";
import { agentCommands } from "./agents.ts";
import { appCommands } from "./app.ts";
import { assistantCommands } from "./assistant.ts";
import { attachmentCommands } from "./attachments.ts";
import { bridgeCommands } from "./bridges.ts";
import { chatCommands } from "./chats.ts";
import { commitCommands } from "./commits.ts";
import { everydayCommands } from "./everyday.ts";
import { importExportCommands } from "./import-export.ts";
import { inboxCommands } from "./inbox.ts";
import { liveCommands } from "./live.ts";
import { mcpCommands } from "./mcp.ts";
import { memoryCommands } from "./memory.ts";
import { milestoneCommands } from "./milestones.ts";
import { planningCommands } from "./planning.ts";
import { relayServeCommands } from "./relay-serve.ts";
import { runnerCommands } from "./runner.ts";
import { scheduleCommands } from "./schedules.ts";
import { skillCommands } from "./skills.ts";
import { splitCommands } from "./splits.ts";
import { syncCommands } from "./sync.ts";
import { teamCommands } from "./team.ts";
import { viewCommands } from "./views.ts";

export const allCommands: Commands = {
  ...everydayCommands,
  ...planningCommands,
  ...milestoneCommands,
  ...inboxCommands,
  ...agentCommands,
  ...splitCommands,
  ...runnerCommands,
  ...commitCommands,
  ...mcpCommands,
  ...assistantCommands,
  ...chatCommands,
  ...memoryCommands,
  ...scheduleCommands,
  ...skillCommands,
  ...importExportCommands,
  ...bridgeCommands,
  ...teamCommands,
  ...viewCommands,
  ...accountCommands,
  ...attachmentCommands,
  ...liveCommands,
  ...appCommands,
  ...syncCommands,
  ...relayServeCommands,
};

/** What help says of each group of commands. */
export const GROUPS: Record<string, string> = {
  tasks: "Create, change and discuss tasks",
  "tasks activity": "Read and write a task's comments and status changes",
  "tasks attachments": "List and fetch a task's files",
  "tasks criteria": "Tick acceptance criteria",
  "tasks dependencies": "Say which tasks must be finished first",
  milestones: "Plan releases and cycles",
  views: "Keep filters under a name",
  labels: "List, rename and delete labels",
  projects: "Create, link and share projects",
  devices: "Use your account on more computers",
  account: "End a lost or stolen recovery phrase",
  tokens: "Give CI and containers access to one project",
  recovery: "Keep a way back in if every computer is lost",
  app: "Host the board for browsers and phones",
  relay: "Run a relay, or move to one",
  bridges: "Drive agents from Linear and Notion",
  splits: "Follow large tasks that were split into subtasks",
  agents: "See and set up the agents that a runner can start",
  assistant: "Set up the built-in assistant",
  chats: "Keep conversations with the assistant",
  runner: "Let agents work on this computer unattended",
  runs: "Watch, steer and answer unattended runs",
  memory: "Keep what every agent should know about the project",
  schedules: "Repeat tasks, by the clock or from a webhook",
  skills: "Share instructions and scripts for agents",
};
