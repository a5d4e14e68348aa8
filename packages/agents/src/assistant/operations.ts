import {
  about,
  assignedAi,
  choice,
  count,
  flag,
  longText,
  type OneOrMany,
  operation,
  optional,
  randomBytes,
  sdkOperations,
  shortText,
  type Task,
  toHex,
} from "@openmates/sdk";
import { changeTasks } from "@openmates/sdk/tasks/change-tasks";
import * as z from "zod/mini";
import type { ChatReply } from "./chat.ts";
import { takeHold } from "./hold.ts";
import { APIS, DEFAULT_BUDGET, notConfigured, readSettings, type Settings, saveSettings } from "./settings.ts";

export interface AssistantInfo {
  /** Null when there is no endpoint. */
  assistant: {
    api: Settings["api"];
    url: string;
    model: string;
    has_api_key: boolean;
    max_steps: number;
    max_tokens: number;
  } | null;
}

function present(settings: Settings | undefined): AssistantInfo {
  if (!settings) return { assistant: null };
  const { api, url, model, apiKey, maxSteps, maxTokens } = settings;
  return { assistant: { api, url, model, has_api_key: !!apiKey, max_steps: maxSteps, max_tokens: maxTokens } };
}

const start = operation({
  ...sdkOperations["tasks.start"],
  description: "Move tasks to in_progress, and run the built-in assistant on those that are assigned to openmates",
  async run(input, context): Promise<OneOrMany<Task>> {
    // Only a person spends the assistant's budget, so agents cannot set one another going.
    const byPerson = !context.caller && !input.asAssignee;
    const settings = byPerson ? await readSettings(context.session) : undefined;
    const run = toHex(randomBytes(16));
    const started = await changeTasks(context, input, async (task, view) => {
      const runs = byPerson && assignedAi(task.assignee) === "openmates";
      if (runs && !settings) notConfigured();
      return { status: "in_progress", message: input.message, also: runs ? [await takeHold(view, task, run)] : [] };
    });
    const tasks: Task[] = [];
    const failures: unknown[] = [];
    for (const task of [started].flat() as Task[]) {
      const isOwn = task.assignee_identity === "openmates";
      if (isOwn && !byPerson) context.session.notify("info", "The assistant runs only when a person starts the task.");
      try {
        tasks.push(isOwn && settings ? await (await import("./work.ts")).work(context, settings, task, run) : task);
      } catch (error) {
        failures.push(error);
      }
    }
    if (failures.length > 0) throw failures[0];
    return typeof input.id === "string" ? (tasks[0] as Task) : tasks;
  },
});

export const assistantOperations = {
  "tasks.start": start,
  "assistant.configure": operation({
    description: "Set the model endpoint that the built-in assistant uses on this computer",
    access: "person",
    args: [],
    input: () => ({
      url: optional(z.string(), "The endpoint, such as http://localhost:11434/v1. Task text goes there in the clear"),
      model: optional(shortText("model"), "The model's name at that endpoint"),
      api: optional(choice("kind of API", APIS, { openai_compatible: "openai" }), "The API that it speaks"),
      apiKey: optional(z.string(), "Its key, which is kept sealed on this device. An empty one erases it"),
      maxSteps: count(`Model calls for one task or chat message (default ${DEFAULT_BUDGET.maxSteps})`),
      maxTokens: count(`Tokens for one task or chat message (default ${DEFAULT_BUDGET.maxTokens})`),
      insecure: flag("Allow plain HTTP to another computer"),
    }),
    run: async (input, { session }) => present(await (await import("./configure.ts")).configure(session, input)),
  }),
  "assistant.show": operation({
    description: "Show the built-in assistant's endpoint and budgets",
    access: "person",
    args: [],
    input: () => ({}),
    run: async (_, { session }) => present(await readSettings(session)),
  }),
  "assistant.remove": operation({
    description: "Erase the built-in assistant's endpoint and key from this computer",
    access: "person",
    args: [],
    input: () => ({}),
    async run(_, { session }) {
      await saveSettings(session, null);
      return present(undefined);
    },
  }),
  chat: operation({
    description: "Talk to the built-in assistant about the project. It can create and update tasks",
    access: "person",
    args: ["message"],
    input: () => ({
      message: about(longText("message"), "What to say"),
      history: optional(
        z.array(z.object({ role: z.enum(["user", "assistant"]), content: z.string() })),
        "The history of an earlier reply",
      ),
    }),
    async run({ message, history = [] }, context): Promise<ChatReply> {
      const settings = (await readSettings(context.session)) ?? notConfigured();
      return (await import("./chat.ts")).chat(context, settings, [...history, { role: "user", content: message }]);
    },
  }),
};
