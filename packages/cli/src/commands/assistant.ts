import { fail, flag, longText, OpenMatesError, operations, optional } from "@openmates/host";
import type { Cli } from "../core/cli.ts";
import { type Commands, fromOperations, type OutputOf, ownCommand } from "../core/command.ts";
import { streamTo } from "../core/streaming.ts";
import { KEY_FROM_FILE, KEY_PROMPT, readSecret } from "../input/secrets.ts";
import { readTextFile } from "../input/text-file.ts";
import { details, line } from "../terminal/text.ts";

const NO_ENDPOINT =
  "The assistant has no endpoint. Set one with: openmates assistant configure --url URL --model MODEL";

const API_NAMES = {
  openai: "OpenAI Responses",
  anthropic: "Anthropic",
  gemini: "Gemini",
  ollama: "Ollama",
  compatible: "OpenAI-compatible",
};

function settingsText({ assistant }: OutputOf<"assistant.show">): string {
  if (!assistant) return NO_ENDPOINT;
  return details([
    ["Endpoint", line(assistant.url)],
    ["API", API_NAMES[assistant.provider]],
    ["Model", line(assistant.model)],
    ["API key", assistant.has_api_key ? "sealed on this device" : "none"],
    ["Budget", `${assistant.max_steps} steps and ${assistant.max_tokens} tokens for a task or a chat message`],
    ["Timeout", `${assistant.timeout} s of silence`],
  ]);
}

async function talk(cli: Cli, project: string | undefined): Promise<undefined> {
  if (!(await cli.call("assistant.show", {})).assistant) fail("NOT_CONFIGURED", NO_ENDPOINT);
  const { createInterface } = await import("node:readline/promises");
  const reader = createInterface({ input: process.stdin, output: process.stderr, prompt: "> " });
  let history: OutputOf<"chat">["history"] = [];
  let turn: AbortController | undefined;
  let open = true;
  reader.on("SIGINT", () => (turn ? turn.abort() : reader.close()));
  reader.on("close", () => {
    open = false;
  });
  cli.notify({ kind: "info", message: "Ask about the project. Ctrl-C stops an answer, and Ctrl-D leaves." });
  reader.prompt();
  for await (const message of reader) {
    turn = new AbortController();
    const options = { signal: turn.signal, onText: streamTo(cli) };
    try {
      if (message.trim()) ({ history } = await cli.call("chat", { message, history, project }, options));
    } catch (error) {
      if (error instanceof OpenMatesError) await cli.printError(error);
      else if (!turn.signal.aborted) throw error;
    }
    turn = undefined;
    if (open) reader.prompt();
  }
  cli.err.write("\n");
}

export const assistantCommands: Commands = {
  ...fromOperations({
    "assistant.configure": {
      ...KEY_FROM_FILE,
      fields: () => ({ ...KEY_FROM_FILE.fields(), clearApiKey: flag("Erase the API key") }),
      examples: [
        "assistant configure --url http://localhost:11434/v1 --model qwen3 --try-model",
        "assistant configure --url https://api.anthropic.com --model MODEL --api-key-file -",
      ],
      async run({ apiKeyFile, clearApiKey, tryModel, ...values }, cli) {
        if (clearApiKey && apiKeyFile !== undefined) fail("USAGE", "Give --api-key-file or --clear-api-key, not both.");
        const apiKey = clearApiKey
          ? ""
          : await readSecret(cli, apiKeyFile, KEY_PROMPT, "To have no key, give --clear-api-key.");
        const saved = await cli.call("assistant.configure", { ...values, apiKey });
        const likelyNeedsKey = values.url && saved.assistant?.url.startsWith("https:") && !saved.assistant.has_api_key;
        const typed =
          likelyNeedsKey && apiKey === undefined && cli.interactive ? await cli.askSecret(KEY_PROMPT) : undefined;
        if (typed === undefined && !tryModel) return saved;
        if (tryModel) cli.notify({ kind: "info", message: "The settings are saved. Trying the model." });
        return cli.call("assistant.configure", { apiKey: typed, tryModel });
      },
      print: (result, _, { tryModel }) =>
        settingsText(result) + (tryModel ? "\n\nThe model called a tool and used its result." : ""),
    },
    "assistant.show": { print: settingsText },
    "assistant.remove": { print: () => "The assistant's endpoint and key are erased." },
  }),
  chat: ownCommand({
    description: operations.chat.description,
    args: ["message"],
    bare: true,
    examples: ["chat", 'chat "What is overdue?"'],
    fields: () => ({ message: optional(longText("message"), "What to say. Without it, a conversation opens") }),
    async run({ message, project }, cli) {
      if (message === undefined && cli.interactive) return talk(cli, project);
      if (message === undefined && process.stdin.isTTY) fail("USAGE", 'Give a message: openmates chat "What is due?"');
      const input = { message: message ?? (await readTextFile("-")), project };
      const { history: _, ...answer } = await cli.call("chat", input, { onText: streamTo(cli) });
      return answer;
    },
  }),
};
