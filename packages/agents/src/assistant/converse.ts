import { type Advice, type Context, OpenMatesError, Queue, type Session, suggest } from "@openmates/sdk";
import { jsonSchema, type ModelMessage, stepCountIs, streamText, type ToolSet, tool } from "ai";
import type { Toolbox } from "../tools/toolbox.ts";
import { modelFailure } from "./failure.ts";
import { openModel } from "./model.ts";
import { describeCall, Narration } from "./narration.ts";
import { DEFAULT_TIMEOUT, type Settings } from "./settings.ts";
import { SilenceTimer } from "./silence.ts";

export const ASSISTANT = { ai: "openmates" } as const;

export interface Conversation {
  session: Session;
  settings: Settings;
  toolbox: Pick<Toolbox, "list" | "call">;
  system: string;
  messages: ModelMessage[];
  /** Asked before each tool call and each further step. True ends the conversation. */
  isOver?(): Promise<boolean>;
  signal?: AbortSignal;
  onText?(text: string): void;
}

export interface ConversationEnd {
  reason: "answered" | "over" | "steps" | "tokens";
  /** What the model said in its last step. */
  text: string;
  steps: number;
  tokens: number;
}

/** Stands in for the count of an endpoint that reports none. */
const CHARACTERS_PER_TOKEN = 4;

/** Why a reply ended without an answer. */
const CUT_SHORT: Partial<Record<string, string>> = {
  length: "Its reply was cut short, because its thinking and writing reached the model's limit",
  "content-filter": "Its provider refused to let it answer",
};

/** A model may write only blank lines before a call, and Anthropic's API refuses to be sent those back. */
function withoutBlanks(message: ModelMessage): ModelMessage {
  if (message.role !== "assistant" || typeof message.content === "string") return message;
  const content = message.content.filter((part) => part.type !== "text" || part.text.trim() || part.providerOptions);
  return { ...message, content };
}

function toolsOf({ toolbox, isOver, signal }: Conversation, strict: false | undefined, report: (line: string) => void) {
  // A model may make several calls in one step, and means them in order.
  const queue = new Queue();
  const tools: ToolSet = {};
  let calls = 0;
  for (const { name, description, inputSchema } of toolbox.list()) {
    const call = async (input: object): Promise<object> => {
      if (signal?.aborted || (await isOver?.())) return { error: { message: "This work has ended." } };
      const outcome = await toolbox.call(name, input ?? {}, ASSISTANT, signal);
      report(describeCall(name, input ?? {}, outcome));
      return outcome.value;
    };
    const execute = (input: object) => {
      calls++;
      return queue.run(() => call(input)).finally(() => calls--);
    };
    tools[name] = tool({ description, inputSchema: jsonSchema<object>(inputSchema), strict, execute });
  }
  return { tools, isBusy: () => calls > 0, idle: () => queue.run(async () => {}) };
}

/** Lets the model work with its tools until it answers or a budget is spent. A failed call throws `AGENT_FAILED`. */
export async function converse(conversation: Conversation): Promise<ConversationEnd> {
  const { settings, system, isOver, signal, onText } = conversation;
  // The library would print them on stdout.
  globalThis.AI_SDK_LOG_WARNINGS ??= false;
  const narration = new Narration(onText);
  const remark = (text: string): void => narration.remark(text);
  const { strictTools, ...model } = await openModel(conversation.session, settings);
  const { tools, isBusy, idle } = toolsOf(conversation, strictTools, remark);
  const messages = [...conversation.messages];
  const spent = { text: "", steps: 0, tokens: 0 };

  /** One request, and the tool calls in its reply. Returns whether there were any. */
  async function step(silence: SilenceTimer): Promise<boolean> {
    const cutOff = new AbortController();
    const reply = streamText({
      ...model,
      system,
      messages,
      tools,
      stopWhen: stepCountIs(1),
      abortSignal: AbortSignal.any([cutOff.signal, silence.signal, ...(signal ? [signal] : [])]),
      onError() {},
    });
    spent.text = "";
    spent.steps++;
    let written = 0;
    for await (const part of reply.fullStream) {
      silence.signal.throwIfAborted();
      silence.restart();
      if (part.type === "error") throw part.error;
      if (part.type === "text-delta") {
        spent.text += part.text;
        narration.write(part.text);
      }
      if (part.type === "text-delta" || part.type === "reasoning-delta") written += part.text.length;
      if (part.type === "tool-input-delta") written += part.delta.length;
      // Usage comes only at the end of a reply, which a looping model never reaches.
      if (written / CHARACTERS_PER_TOKEN > settings.maxTokens) cutOff.abort();
    }
    signal?.throwIfAborted();
    silence.signal.throwIfAborted();
    if (cutOff.signal.aborted) {
      spent.tokens += Math.ceil(written / CHARACTERS_PER_TOKEN);
      return true;
    }
    const read = () => system.length + JSON.stringify([messages, conversation.toolbox.list()]).length;
    spent.tokens += (await reply.usage).totalTokens || Math.ceil((read() + written) / CHARACTERS_PER_TOKEN);
    messages.push(...(await reply.response).messages.map(withoutBlanks));
    if ((await reply.toolCalls).length > 0) return true;
    const finish = await reply.finishReason;
    if (CUT_SHORT[finish]) throw new Error(CUT_SHORT[finish]);
    if (finish !== "stop" && spent.text) throw new Error(`Its reply was cut short (${finish})`);
    if (spent.text.trim() === "") throw new Error("Its reply was empty");
    return false;
  }

  try {
    for (;;) {
      const silence = new SilenceTimer(settings.timeout ?? DEFAULT_TIMEOUT, remark, isBusy);
      const goesOn = await step(silence)
        .catch((error) => Promise.reject(silence.signal.reason ?? error))
        .finally(() => silence.stop());
      narration.endParagraph();
      if (await isOver?.()) return { ...spent, reason: "over" };
      if (!goesOn) return { ...spent, reason: "answered" };
      if (spent.tokens >= settings.maxTokens) return { ...spent, reason: "tokens" };
      if (spent.steps >= settings.maxSteps) return { ...spent, reason: "steps" };
    }
  } catch (error) {
    signal?.throwIfAborted();
    throw error instanceof OpenMatesError ? error : modelFailure(error, settings);
  } finally {
    await idle();
    narration.endParagraph();
  }
}

export function budgetMessage({ reason }: ConversationEnd, { maxSteps, maxTokens }: Settings): string {
  const budget = reason === "steps" ? maxSteps : maxTokens;
  return `The assistant stopped at its budget of ${budget.toLocaleString("en")} ${reason}.`;
}

/** Tells the user that a budget is spent, and how to raise it. */
export function reportBudget({ session, onText }: Context, ending: ConversationEnd, settings: Settings): Advice {
  const advice = suggest("To raise the budget", "assistant.configure", {
    [ending.reason === "steps" ? "maxSteps" : "maxTokens"]: null,
  });
  onText?.(`${budgetMessage(ending, settings)}\n`);
  session.notify("info", "The assistant did not finish.", advice);
  return advice;
}
