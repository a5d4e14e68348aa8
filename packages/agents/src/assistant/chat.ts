import type { Context, NextStep } from "@openmates/sdk";
import { MARKING_RULE } from "../tools/marking.ts";
import type { ToolName } from "../tools/table.ts";
import { Toolbox } from "../tools/toolbox.ts";
import { budgetMessage, converse, reportBudget } from "./converse.ts";
import { requireAssistant } from "./settings.ts";

/** One message of a conversation with the assistant. */
export interface ChatMessage {
  /** Who said it. */
  role: "user" | "assistant";
  /** What was said. */
  content: string;
}

/** The assistant's answer to one message. */
export interface ChatReply {
  /** What it said. */
  reply: string;
  /** The conversation so far. Pass it to the next call to go on with it. */
  history: ChatMessage[];
  /** False if the assistant reached its budget before it had answered. */
  complete: boolean;
  /** How many model calls it made. */
  steps: number;
  /** How many tokens they used. */
  tokens: number;
  /** How to raise the budget, if it was reached. */
  next?: NextStep;
}

export const CHAT_TOOLS: ToolName[] = [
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

export async function chat(context: Context, messages: ChatMessage[]): Promise<ChatReply> {
  const { session, signal, onText } = context;
  const settings = await session.readDevice(requireAssistant);
  const toolbox = new Toolbox({ session, project: (await context.project()).id, only: CHAT_TOOLS });
  const system = `${SYSTEM}\nThe time is ${new Date(session.now() * 1000)}.`;
  const ending = await converse({ session, settings, toolbox, system, messages, signal, onText });
  const complete = ending.reason === "answered";
  const reply = complete ? ending.text : budgetMessage(ending, settings);
  const advice = !complete && reportBudget(context, ending, settings);
  const history = [...messages, { role: "assistant" as const, content: reply }];
  return { reply, history, complete, steps: ending.steps, tokens: ending.tokens, ...advice };
}
