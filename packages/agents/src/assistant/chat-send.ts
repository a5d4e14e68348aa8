import { randomUUID } from "node:crypto";
import { type Context, OpenMatesError, resolveTask, sdkOperations } from "@openmates/sdk";
import { type ChatMessage, chat } from "./chat.ts";
import { type Chat, type ChatTurn, type StoredTurn, withChats } from "./chat-store.ts";
import { requireAssistant } from "./settings.ts";

interface Request {
  message: string;
  id?: string;
  task?: string;
  assistant?: ChatTurn["assistant"];
}

const LOOK_EVERY_MS = 150;
/** A turn is saved this often even if nothing is said, which shows that it is still being answered. */
const HEARTBEAT_SECONDS = 3;
/** A kept conversation can outgrow any model's context. */
const MOST_HISTORY_CHARACTERS = 40_000;

/** The newest of the answered turns, as many as fit. */
function historyOf(turns: StoredTurn[]): ChatMessage[] {
  const history: ChatMessage[] = [];
  let size = 0;
  for (const { request, answer } of turns.toReversed()) {
    if (!answer) continue;
    size += request.length + answer.length;
    if (size > MOST_HISTORY_CHARACTERS && history.length > 0) break;
    history.unshift({ role: "user", content: request }, { role: "assistant", content: answer });
  }
  return history;
}

/** Saves a turn as it grows, and calls `stop` if it is stopped or deleted. Returns the function that ends this. */
function keepSaving(context: Context, id: string, turn: ChatTurn, stop: () => void): () => Promise<void> {
  async function save(always: boolean): Promise<void> {
    const stored = await withChats(context, "readDevice", (chats) => chats.turn(id, turn.number));
    if (!stored || stored.stop) stop();
    const isFresh =
      stored?.reply === turn.reply && Math.abs(context.session.now() - stored.savedAt) < HEARTBEAT_SECONDS;
    if (isFresh && !always) return;
    await withChats(context, "updateDevice", async (chats) => {
      const current = await chats.turn(id, turn.number);
      if (current) await chats.save(id, { ...current, ...turn });
    });
  }
  let saving: Promise<unknown> | undefined;
  const timer = setInterval(() => {
    // A busy store must not end the answer. The last save reports a lasting fault.
    saving ??= save(false)
      .catch(() => {})
      .finally(() => (saving = undefined));
  }, LOOK_EVERY_MS);
  return async () => {
    clearInterval(timer);
    await saving;
    await save(true);
  };
}

async function answer(context: Context, id: string, turn: ChatTurn, earlier: StoredTurn[]): Promise<void> {
  const stopping = new AbortController();
  const signal = AbortSignal.any([stopping.signal, ...(context.signal ? [context.signal] : [])]);
  function onText(text: string): void {
    turn.reply += text;
    context.onText?.(text);
  }
  const own = { ...context, signal, onText };
  const finish = keepSaving(context, id, turn, () => stopping.abort());
  try {
    if (turn.task_id) await sdkOperations["tasks.start"].run({ id: turn.task_id }, own);
    else {
      const { reply } = await chat(own, [...historyOf(earlier), { role: "user", content: turn.request }]);
      Object.assign(turn, { answer: reply });
    }
    turn.state = signal.aborted ? "stopped" : "done";
  } catch (error) {
    turn.state = signal.aborted ? "stopped" : "failed";
    if (signal.aborted) return;
    if (!(error instanceof OpenMatesError)) throw error;
    turn.error = error.data;
  } finally {
    await finish();
  }
}

/** Adds a request to a conversation. OpenMates answers it there. A coding agent's answer is its run. */
export async function send(context: Context, input: Request): Promise<Chat> {
  const { message: request, task, assistant = "openmates" } = input;
  const isBuiltIn = assistant === "openmates";
  if (isBuiltIn) await context.session.readDevice(requireAssistant);
  const project = await context.project();
  const task_id = task === undefined ? null : (await project.read((view) => resolveTask(view, task))).id;
  const turn = {
    request,
    assistant,
    task_id,
    reply: "",
    state: isBuiltIn ? "answering" : "done",
    error: null,
  } as const;
  const { id, earlier } = await withChats(context, "updateDevice", (chats) =>
    chats.add(input.id ?? randomUUID(), turn),
  );
  if (isBuiltIn) await answer(context, id, { ...turn, number: earlier.length + 1 }, earlier);
  return withChats(context, "readDevice", (chats) => chats.show(id));
}
