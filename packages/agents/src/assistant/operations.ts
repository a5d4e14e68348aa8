import { about, choice, count, flag, longText, operation, optional, shortText } from "@openmates/sdk";
import * as z from "zod/mini";
import type { ChatReply } from "./chat.ts";
import { chooseProvider, type ModelProvider } from "./provider.ts";
import {
  APIS,
  DEFAULT_BUDGET,
  DEFAULT_TIMEOUT,
  LONGEST_TIMEOUT,
  readSettings,
  type Settings,
  saveSettings,
} from "./settings.ts";

/** How the built-in assistant is set up on this computer. */
export interface AssistantInfo {
  /** Null when there is no endpoint. */
  assistant: {
    /** The API that was named. `openai` leaves the choice to the address. */
    api: "openai" | "responses" | "anthropic" | "gemini" | "ollama";
    /** Whose API that comes to. */
    provider: ModelProvider;
    /** The endpoint's base address. */
    url: string;
    /** The model's name there. */
    model: string;
    /** Whether a key is stored. The key itself is never shown. */
    has_api_key: boolean;
    /** The most model calls for one task or chat message. */
    max_steps: number;
    /** The most tokens for one task or chat message. */
    max_tokens: number;
    /** For how many seconds the model may be silent. */
    timeout: number;
  } | null;
}

function present(settings: Settings | undefined): AssistantInfo {
  if (!settings) return { assistant: null };
  const { api, url, model, apiKey, maxSteps, maxTokens, timeout = DEFAULT_TIMEOUT } = settings;
  const { provider } = chooseProvider(settings);
  return {
    assistant: {
      api,
      provider,
      url,
      model,
      has_api_key: !!apiKey,
      max_steps: maxSteps,
      max_tokens: maxTokens,
      timeout,
    },
  };
}

export const assistantOperations = {
  "assistant.configure": operation({
    description: "Set the model endpoint that the built-in assistant uses on this computer",
    input: () => ({
      url: optional(z.string(), "The endpoint, such as http://localhost:11434/v1. Task text goes there in the clear"),
      model: optional(shortText("model"), "The model's name at that endpoint"),
      api: optional(
        choice("kind of API", APIS, { openai_compatible: "openai" }),
        "The API that it speaks, if its address does not tell",
      ),
      apiKey: optional(z.string(), "Its key, which is kept sealed on this device. An empty one erases it"),
      maxSteps: count(`Model calls for one task or chat message (default ${DEFAULT_BUDGET.maxSteps})`),
      maxTokens: count(`Tokens for one task or chat message (default ${DEFAULT_BUDGET.maxTokens})`),
      timeout: optional(
        z.int().check(z.gte(1), z.lte(LONGEST_TIMEOUT)),
        `Give up on a model that is silent for this many seconds (default ${DEFAULT_TIMEOUT})`,
      ),
      insecure: flag("Allow plain HTTP to another computer"),
      tryModel: flag("Once the settings are saved, try a tool call with the model"),
    }),
    async run(input, { session, signal }): Promise<AssistantInfo> {
      const settings = await (await import("./configure.ts")).configure(session, input);
      if (input.tryModel) await (await import("./trial.ts")).tryModel(session, settings, signal);
      return present(settings);
    },
  }),
  "assistant.show": operation({
    description: "Show the built-in assistant's endpoint and budgets",
    agentShell: [],
    run: async (_, { session }): Promise<AssistantInfo> => present(await readSettings(session)),
  }),
  "assistant.remove": operation({
    description: "Erase the built-in assistant's endpoint and key from this computer",
    async run(_, { session }): Promise<AssistantInfo> {
      await saveSettings(session, null);
      return present(undefined);
    },
  }),
  chat: operation({
    description: "Talk to the built-in assistant about the project. It can create and update tasks",
    args: ["message"],
    input: () => ({
      message: about(longText("message"), "What to say"),
      history: optional(
        z.array(
          z.object({
            role: about(z.enum(["user", "assistant"]), "Who said it"),
            content: about(z.string(), "What was said"),
          }),
        ),
        "The history of an earlier reply",
      ),
    }),
    run: async ({ message, history = [] }, context): Promise<ChatReply> =>
      (await import("./chat.ts")).chat(context, [...history, { role: "user", content: message }]),
  }),
};
