import { describe, expect, onTestFinished, test } from "vitest";
import { startModelServer } from "../../../test/support/agents/index.ts";
import { lacksChromium } from "../../../test/support/chromium.ts";
import { openClient } from "../../host/src/index.ts";
import { eventually, openBoard, person } from "./support.ts";

/** Submits a field's form, and types on before any answer can arrive. */
const submitAndType = (field, more, times = 1) =>
  field.evaluate(
    (element, [text, count]) => {
      for (let turn = 0; turn < count; turn++) element.form.requestSubmit();
      element.value += text;
      element.dispatchEvent(new Event("input", { bubbles: true }));
    },
    [more, times],
  );

describe.skipIf(lacksChromium())("when things happen at once, the board", () => {
  test("keeps the text of a task that is deleted, and runs none of it as shortcuts", async () => {
    const alice = await person();
    await alice.client.tasks.create({ title: "Doomed" });
    const { page, click, sees } = await openBoard(alice, "task/TASK-1");
    await click("Write the description");
    await page.keyboard.type("A long plan");
    await page.getByRole("textbox", { name: "Comment" }).pressSequentially("Half a");
    await alice.client.tasks.delete("1", { confirm: true });
    await sees("This task cannot be shown");
    await page.keyboard.type(" light comment");

    expect(page.url()).toMatch(/TASK-1$/);
    expect(await page.getByRole("dialog").count()).toBe(0);
    expect((await page.locator(".callout pre").allTextContents()).sort()).toEqual(["A long plan", "Half a"]);
    await click("Discard");
    await page.keyboard.press("c");
    await page.getByRole("dialog", { name: "New task" }).waitFor();
  });

  test("warns of an agent that took a task after it was selected, and leaves alone one that a search hides", async () => {
    const alice = await person();
    for (const title of ["Wanted", "Other"]) await alice.client.tasks.create({ title });
    const { page, card, lane, sees, choose, click } = await openBoard(alice, "tasks");
    await card("Wanted").click({ modifiers: ["Shift"] });
    const agent = await openClient({ env: alice.env, caller: { ai: "codex", certain: true } });
    await agent.tasks.claim("1");
    await agent.close();
    await sees("Wanted", lane("in_progress"));
    await page.keyboard.press("a");
    await choose("Alice");
    await sees("Codex is working on TASK-1");
    await click("Cancel");

    await page.getByLabel("Search tasks").fill("Other");
    await card("Wanted").waitFor({ state: "hidden" });
    await card("Other").press("s");
    await choose("Backlog");
    await eventually(() => alice.client.tasks.show("2")).toMatchObject({ status: "backlog" });
    expect(await alice.client.tasks.show("1")).toMatchObject({ status: "in_progress" });
  });

  test("loses nothing that is typed during a save, and sends a request once", async () => {
    const alice = await person();
    const { memory, tasks } = alice.client;
    await memory.edit({ text: "one\ntwo\nthree\nfour" });
    const { page, click, sees, go } = await openBoard(alice, "project/memory");
    const editor = page.getByLabel("The memory, in Markdown");
    const text = async () => (await memory.show()).memory.text.trim();
    await click("Edit the memory");
    await editor.fill("one\ntwo\nthree\nFOUR");
    await memory.edit({ text: "ONE\ntwo\nthree\nfour" });
    await sees("has changed since you began");
    await submitAndType(editor, "!");
    await eventually(text).toBe("ONE\ntwo\nthree\nFOUR");
    await click("Save");
    await eventually(text).toBe("ONE\ntwo\nthree\nFOUR!");
    await editor.waitFor({ state: "hidden" });

    await go("chat");
    await sees("OpenMates needs a model first");
    await page.getByLabel("Request").fill("Too soon");
    await page.keyboard.press("Enter");
    await sees("OpenMates needs a model first", page.getByRole("alert"));
    expect(await page.getByLabel("Request").inputValue()).toBe("Too soon");
    const model = await startModelServer();
    onTestFinished(() => model.close());
    model.fallback = { text: "Planned." };
    await alice.client.assistant.configure({ url: model.url, model: "scripted" });
    await go("chat");
    const request = page.getByLabel("Request");
    await request.fill("Plan the launch");
    await submitAndType(request, "And then", 2);
    await sees("Planned.");
    expect(await request.inputValue()).toBe("And then");
    expect(await page.locator(".bubble").count()).toBe(1);
    expect((await tasks.list()).tasks).toHaveLength(1);
  });

  test("removes no criterion but the one that was clicked", async () => {
    const alice = await person();
    await alice.client.tasks.create({ title: "Strict", criteria: ["First", "Second", "Third"] });
    const { page, sees } = await openBoard(alice, "task/TASK-1");
    await sees("Third");
    await page.getByLabel(/^Remove criterion [12]/).evaluateAll((buttons) => buttons.map((button) => button.click()));
    await sees("The criteria of TASK-1 have changed");
    expect((await alice.client.tasks.show("1")).criteria.map(({ text }) => text)).toEqual(["Second", "Third"]);
  });

  test("outlasts a link with a wrong key, and takes two pictures of one name", async () => {
    const alice = await person();
    const { tasks } = alice.client;
    await tasks.create({ title: "Open" });
    const { page, origin, click, sees } = await openBoard(alice, "task/TASK-1");
    const linked = await page.context().newPage();
    await linked.goto(`${origin}/#key=wrong`);
    await sees("This page has no key", linked);
    await linked.close();

    const picture = { name: "image.png", mimeType: "image/png", buffer: Buffer.from("pixels") };
    await page.locator("input[type=file]").setInputFiles([picture, picture]);
    await click("Comment");
    await eventually(() => tasks.attachments.list("1")).toMatchObject({
      attachments: [{ name: "image.png" }, { name: "image (2).png" }],
    });
    await sees("image (2).png", page.locator(".timeline"));
    await page.reload();
    await sees("Acceptance criteria");
  });
});
