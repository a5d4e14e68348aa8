import { describe, expect, onTestFinished, test } from "vitest";
import { heldReply, startModelServer } from "../../../test/support/agents/index.ts";
import { lacksChromium } from "../../../test/support/chromium.ts";
import { audit, eventually, openBoard, person } from "./support.ts";

describe.skipIf(lacksChromium())("chat on the board", { timeout: 180_000 }, () => {
  test("outlasts a reload, stops, gives up on silence, and keeps its conversations", async () => {
    const alice = await person();
    const { tasks, chats, assistant } = alice.client;
    const model = await startModelServer();
    onTestFinished(() => model.close());
    await assistant.configure({ url: model.url, model: "scripted" });
    const board = await openBoard(alice, "chat");
    const { page, sees, click } = board;
    async function say(request) {
      const held = heldReply();
      model.script(held.step);
      await page.getByLabel("Request").fill(request);
      await page.keyboard.press("Enter");
      await held.reached;
      return held;
    }

    const drafting = await say("Draft the notes");
    await page.reload();
    await sees("Working");
    drafting.release({ text: "Here they are.", tool: "submit_task", input: { message: "Drafted." } });
    await sees(/^Submitted TASK-1 for review: Drafted\.$/);
    expect((await tasks.show("1")).status).toBe("awaiting_approval");

    await page.getByLabel("Record as a task").uncheck();
    await say("Think hard");
    await page.reload();
    await click("Stop");
    await sees("Stopped");
    expect(await page.getByRole("alert").allTextContents()).not.toContainEqual(expect.stringMatching(/\S/));

    await assistant.configure({ timeout: 2 });
    await page.getByLabel("Record as a task").uncheck();
    await say("Are you there?");
    await sees("The model has been silent for 1 second.");
    await sees("its model said nothing for 2 seconds", page.getByRole("alert"));
    await sees("openmates assistant configure --timeout");
    await audit(board, "chat-endings");

    await assistant.configure({ timeout: 300 });
    await page.getByRole("link", { name: "All chats" }).click();
    await say("Something else");
    await page.getByRole("link", { name: "All chats" }).click();
    const listed = page.getByRole("region", { name: "Your conversations" }).locator("a .clip");
    await eventually(() => listed.allTextContents()).toEqual(["Something else", "Draft the notes"]);
    await audit(board, "chat-list");
    await listed.last().click();
    await eventually(() => page.locator(".bubble").count()).toBe(3);
    await click("Delete the conversation");
    await click("Delete");
    await eventually(() => listed.allTextContents()).toEqual(["Something else"]);

    await board.server.stop();
    const [{ chat_id }] = (await chats.list()).chats;
    expect((await chats.show(chat_id)).turns).toMatchObject([{ state: "stopped" }]);
  });

  test("work that a drop starts holds up no undo, and outlasts a reload", async () => {
    const alice = await person();
    const { tasks, assistant } = alice.client;
    const model = await startModelServer();
    onTestFinished(() => model.close());
    await assistant.configure({ url: model.url, model: "scripted" });
    await tasks.create({ title: "Notes", assign: "openmates" });
    for (const [title, status] of Object.entries({ Busy: "in_progress", Other: "todo" }))
      await tasks.create({ title, status });
    const { page, card, choose, sees } = await openBoard(alice, "tasks");
    const held = heldReply();
    model.script(held.step);
    await card("Notes").dragTo(card("Busy"));
    await held.reached;

    await card("Other").press("p");
    await choose("Urgent");
    await sees("Changed TASK-3.");
    await page.keyboard.press("Control+z");
    await sees("Undid the change to TASK-3.");
    await page.reload();
    await sees("Working", card("Notes"));
    held.release({ tool: "submit_task", input: { message: "Drafted." } });
    await eventually(() => tasks.show("1")).toMatchObject({ status: "awaiting_approval" });
  });
});
