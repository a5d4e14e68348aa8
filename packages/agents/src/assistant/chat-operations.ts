import { about, type Context, choice, count, fail, GRANTED_AIS, longText, operation, optional } from "@openmates/sdk";
import * as z from "zod/mini";
import type { Chat, ChatList, ChatStore, ChatSummary } from "./chat-store.ts";

const LISTED = 50;

const chatId = () => about(z.string(), "A conversation: its UUID, or the start of that");

async function inStore<Result>(
  context: Context,
  access: "readDevice" | "updateDevice",
  work: (chats: ChatStore) => Promise<Result>,
): Promise<Result> {
  return (await import("./chat-store.ts")).withChats(context, access, work);
}

/** None has `access`, so no agent reads a person's conversations. */
export const chatOperations = {
  "chats.send": operation({
    description: "Say something in a conversation that is kept, and wait for the answer",
    args: ["message"],
    input: () => ({
      message: about(longText("message"), "What to say"),
      id: optional(z.string(), "The conversation to go on with. Without it, or with an unused UUID, one is started"),
      task: optional(z.string(), "The task that holds this request. It is started, and OpenMates's work is the answer"),
      assistant: optional(
        choice("assistant", ["openmates", ...GRANTED_AIS]),
        "Who was given the task. A request to a coding agent is only noted",
      ),
    }),
    async run(input, context): Promise<Chat> {
      if (input.task === undefined && (input.assistant ?? "openmates") !== "openmates")
        fail("USAGE", "A coding agent always works on a task.", { field: "task" });
      return (await import("./chat-send.ts")).send(context, input);
    },
  }),
  "chats.list": operation({
    description: "List your conversations about this project, which only this computer keeps",
    input: () => ({ limit: count(`The most to list (default ${LISTED})`) }),
    run: ({ limit = LISTED }, context): Promise<ChatList> =>
      inStore(context, "readDevice", (chats) => chats.list(limit)),
  }),
  "chats.show": operation({
    description: "Show a conversation, with as much of an answer as has come",
    args: ["id"],
    input: () => ({ id: chatId() }),
    run: ({ id }, context): Promise<Chat> => inStore(context, "readDevice", (chats) => chats.show(id)),
  }),
  "chats.stop": operation({
    description: "Ask for the answers that are under way in a conversation to stop",
    args: ["id"],
    input: () => ({ id: chatId(), turn: count("Only the answer to the request with this number") }),
    run: ({ id, turn }, context): Promise<Chat> => inStore(context, "updateDevice", (chats) => chats.stop(id, turn)),
  }),
  "chats.delete": operation({
    description: "Erase a conversation. Its tasks stay",
    args: ["id"],
    input: () => ({ id: chatId() }),
    run: ({ id }, context): Promise<ChatSummary> => inStore(context, "updateDevice", (chats) => chats.delete(id)),
  }),
};
