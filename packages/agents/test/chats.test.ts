import { expect, onTestFinished, test, vi } from "vitest";
import { heldReply, startModelServer } from "../../../test/support/agents/index.ts";
import { callOperation, createClient } from "../../sdk/src/index.ts";
import { chatOperations } from "../src/assistant/chat-operations.ts";
import { assistantOperations } from "../src/assistant/operations.ts";
import { testBoard } from "./board.ts";

async function chatting() {
  const board = await testBoard();
  const model = await startModelServer();
  onTestFinished(() => model.close());
  const { chats, assistant } = createClient(board.session, { ...assistantOperations, ...chatOperations });
  await assistant.configure({ url: model.url, model: "scripted" });
  return { ...board, model, chats };
}

test("a conversation goes on from its newest answers, and only its author reads it", async () => {
  const { chats, model, session, addMember } = await chatting();
  model.script({ text: "Ancient" }, { text: "x".repeat(40_000) }, { status: 400 }, { text: "Recent" });
  const { chat_id: id } = await chats.send("First\nline two");
  for (const message of ["Second", "Refused", "Third"]) await chats.send(message, { id: id.slice(0, 4) });
  const { title, turns } = await chats.send("Last", { id });

  expect(title).toBe("First");
  expect(turns.map(({ state }) => state)).toEqual(["done", "done", "failed", "done", "done"]);
  expect(turns[2].error.code).toBe("AGENT_FAILED");
  expect(model.requests[1].raw).toContain("Ancient");
  expect(model.requests[4].body.messages.slice(1).map(({ content }) => content)).toEqual(["Third", "Recent", "Last"]);

  const bob = await addMember("Bob");
  const his = createClient(bob.session, chatOperations).chats;
  expect(await his.list({ project: (await session.project()).id })).toEqual({ chats: [], complete: true });
  const asAgent = { caller: { ai: "codex", certain: true } };
  await expect(callOperation(session, chatOperations["chats.show"], { id }, asAgent)).rejects.toThrow(/person/);
  await expect(chats.show("")).rejects.toMatchObject({ code: "NOT_FOUND" });
});

test("an answer that nobody saves is interrupted, and deleting its conversation ends it", async () => {
  const { chats, model, session } = await chatting();
  const held = heldReply();
  model.script(held.step);
  // With no timer to save it, the turn is left as a killed program would leave it.
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
  onTestFinished(() => void vi.useRealTimers());
  const sent = chats.send("Think").catch(({ code }) => code);
  await held.reached;
  const [{ chat_id: id }] = (await chats.list()).chats;
  vi.spyOn(session, "now").mockReturnValue(session.now() + 60);
  expect((await chats.show(id)).turns).toMatchObject([{ state: "interrupted" }]);

  await chats.delete(id);
  vi.advanceTimersByTime(1000);
  expect(await sent).toBe("NOT_FOUND");
  expect((await chats.list()).chats).toEqual([]);
});
