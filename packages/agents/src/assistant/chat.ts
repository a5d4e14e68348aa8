import type { Context } from "@openmates/sdk";
import { MARKING_RULE } from "../tools/marking.ts";
import type { ToolName } from "../tools/table.ts";
import { Toolbox } from "../tools/toolbox.ts";
import { budgetMessage, converse } from "./converse.ts";
import type { Settings } from "./settings.ts";

export interface ChatMessage {
  role: "user" | "assistant";
  content: string;
}

export interface ChatReply {
  reply: string;
  /** The conversation so far. Pass it to the next call to go on with it. */
  history: ChatMessage[];
  /** False if the assistant reached its budget before it had answered. */
  complete: boolean;
  steps: number;
  tokens: number;
}

const TOOLS: ToolName[] = [
  "list_tasks",
  "ready_tasks",
  "search_tasks",
  "show_task",
  "read_activity",
  "create_task",
  "update_task",
  "add_comment",
  "add_dependency",
  "remove_dependency",
];

const SYSTEM = `You are OpenMates, the assistant on a task board, talking with the user about their project.
Look tasks up with the tools instead of guessing, and name them by id, such as TASK-12. Create and change tasks when the user asks you to, and say what you changed.
You cannot approve or delete a task, read files, run commands or browse. Answer briefly, in plain text.
${MARKING_RULE}`;

export async function chat(context: Context, settings: Settings, messages: ChatMessage[]): Promise<ChatReply> {
  const { session, signal, onText } = context;
  const toolbox = new Toolbox({ session, project: (await context.project()).id, only: TOOLS });
  const system = `${SYSTEM}\nThe time is ${new Date(session.now() * 1000)}.`;
  const ending = await converse({ settings, toolbox, system, messages, signal, onText });
  const complete = ending.reason === "answered";
  const reply = complete ? ending.text : budgetMessage(ending, settings);
  if (!complete) onText?.(`${reply}\n`);
  const history = [...messages, { role: "assistant" as const, content: reply }];
  return { reply, history, complete, steps: ending.steps, tokens: ending.tokens };
}
