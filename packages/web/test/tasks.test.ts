import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { sampleTasks } from "../../../bench/corpus.ts";
import { lacksChromium } from "../../../test/support/chromium.ts";
import { openClient, openSession } from "../../host/src/index.ts";
import { eventually, openBoard, person } from "./support.ts";

describe.skipIf(lacksChromium())("tasks on the board", () => {
  test("are made, changed, moved and found without a mouse", async () => {
    const alice = await person();
    const { tasks } = alice.client;
    const { page, sees, choose, card, lane, titles } = await openBoard(alice, "tasks");
    const { keyboard } = page;
    await sees("No open tasks");
    for (const title of ["Water the plants", "Fix the gate"]) {
      await keyboard.press("c");
      await keyboard.type(title);
      await keyboard.press("Enter");
      await card(title).waitFor();
      await page.getByRole("dialog").waitFor({ state: "hidden" });
    }
    await keyboard.press("j");
    await keyboard.press("Shift+ArrowDown");
    await eventually(titles).toEqual(["Fix the gate", "Water the plants"]);
    for (const [key, typed] of [
      ["p", "Urgent"],
      ["l", "garden"],
      ["a", "Alice"],
      ["d", "2031-03-14"],
    ]) {
      await keyboard.press(key);
      await choose(typed);
    }
    await sees("Mar 14, 2031");
    await keyboard.press("Shift+ArrowRight");
    await sees("Water the plants", lane("in_progress"));
    await eventually(() => tasks.show("1")).toMatchObject({
      status: "in_progress",
      priority: 4,
      labels: ["garden"],
      assignee_name: "Alice",
      due_date: "2031-03-14",
    });

    await keyboard.press("x");
    await keyboard.press("ArrowLeft");
    await keyboard.press("x");
    await sees("2 selected");
    await keyboard.press("s");
    await choose("Backlog");
    await eventually(() => lane("backlog").locator("[data-task]").count()).toBe(2);

    await keyboard.press("/");
    await keyboard.type("gate");
    await eventually(titles).toEqual(["Fix the gate"]);
    await page.reload();
    await eventually(titles).toEqual(["Fix the gate"]);
    await keyboard.press("Control+k");
    await choose("plants");
    await sees("Acceptance criteria");
    expect(page.url()).toMatch(/\/task\/TASK-1$/);
    await keyboard.press("Escape");
    await eventually(titles).toEqual(["Fix the gate"]);
  });

  test("ask what a drop needs before they move", async () => {
    const alice = await person();
    const { tasks } = alice.client;
    for (const title of ["Plain", "Taken", "Handed in", "Parent"]) await tasks.create({ title });
    await tasks.create({ title: "Child", parent: "4" });
    const agent = await openClient({ env: alice.env, caller: { ai: "codex", certain: true } });
    await agent.tasks.claim("2");
    await agent.close();
    await tasks.submit("3");
    const { page, card, lane, click, sees, choose } = await openBoard(alice, "tasks");
    await page.setViewportSize({ width: 2000, height: 900 });
    const becomes = (id, fields) => eventually(() => tasks.show(id)).toMatchObject(fields);

    await card("Plain").dragTo(lane("blocked"));
    await page.getByLabel("What is it waiting for?").fill("The new key");
    await click("Block");
    await becomes("1", { status: "blocked", blocked_reason: "The new key" });

    await card("Taken").dragTo(lane("todo"));
    await sees("Codex is working on TASK-2");
    await click("Cancel");
    await becomes("2", { status: "in_progress" });
    await card("Taken").dragTo(lane("todo"));
    await click("Take it away");
    await becomes("2", { status: "todo", claimed_by: null });

    await card("Handed in").dragTo(lane("done"));
    await becomes("3", { status: "done" });
    await card("Parent").dragTo(lane("done"));
    await choose("Close the subtasks too");
    await becomes("5", { status: "done" });
  });

  test("are filtered, sorted and scrolled in a long list, by its address", async () => {
    const alice = await person();
    const samples = sampleTasks(600);
    const session = await openSession({ env: alice.env });
    const intents = samples.map(({ title, labels }) => ({
      type: "create",
      task: crypto.randomUUID(),
      status: "todo",
      assignee: null,
      card: { title, labels },
    }));
    await (await session.project()).write({ plan: async () => intents, result: async () => {} });
    await session.close();
    const { page, click, choose, sees, titles, lane } = await openBoard(alice, "tasks");

    await sees("TASK-1");
    await lane("todo")
      .locator(".lane-body")
      .evaluate((body) => body.scrollTo(0, body.scrollHeight));
    await sees("TASK-600");
    expect((await titles()).length).toBeLessThan(20);
    await page.getByText("TASK-600").click();
    await sees("Acceptance criteria");
    await page.goBack();
    await sees("TASK-600", lane("todo"));

    await page.getByRole("link", { name: "List" }).click();
    await click("Label");
    await choose("flaky");
    await click("Sort by ID");
    await click("Sort by ID");
    const flaky = samples
      .filter(({ labels }) => labels.includes("flaky"))
      .map(({ title }) => title)
      .reverse();
    await page.reload();
    await sees(`${flaky.length} tasks`);
    expect((await titles()).slice(0, 10)).toEqual(flaky.slice(0, 10));
  });

  test("have a page on which every part can be edited", async () => {
    const alice = await person();
    const { tasks } = alice.client;
    for (const title of ["Draft", "Groundwork", "Epic"]) await tasks.create({ title });
    const { page, click, choose, sees, go } = await openBoard(alice, "task/TASK-1");

    await page.getByLabel("Title").fill("Ship it");
    await page.keyboard.press("Enter");
    await click("Write the description");
    await page.keyboard.type("Make it **fast**");
    await click("Save");
    await sees("fast", page.locator(".markdown strong"));
    await page.getByLabel("Add a criterion").fill("It is quick");
    await page.keyboard.press("Enter");
    await page.getByLabel("It is quick").click();
    await click("Add a dependency");
    await choose("ground");
    await click("Set the parent");
    await choose("3", "Epic");
    await click(/^Starts/);
    await choose("2031-01-01T09:00Z");
    await page.getByLabel("Auto-claim").click();
    await click("Add a subtask");
    await page.keyboard.type("Measure");
    await click("Create task");
    await sees("0/1", page.getByRole("region", { name: "Subtasks" }));
    await eventually(() => tasks.show("1")).toMatchObject({
      title: "Ship it",
      criteria: [{ text: "It is quick", done: true }],
      waiting_on: ["TASK-2"],
      parent_id: (await tasks.show("3")).task_id,
      start_at: Date.UTC(2031, 0, 1, 9) / 1000,
      auto_claim: true,
    });

    const files = [300_000, 0, 17].map((size) => ({
      name: `résumé ${size}.bin`,
      mimeType: "application/octet-stream",
      buffer: randomBytes(size),
    }));
    await page.locator("input[type=file]").setInputFiles(files);
    await page.getByRole("textbox", { name: "Comment" }).fill("Numbers attached");
    await click("Comment");
    for (const { name, buffer } of files) {
      const [download] = await Promise.all([page.waitForEvent("download"), click(new RegExp(`^${name}`))]);
      expect(readFileSync(await download.path()).equals(buffer), name).toBe(true);
    }

    await click("Copy for another AI");
    await sees("Copied the task");
    expect(await page.evaluate(() => navigator.clipboard.readText())).toMatch(
      /Ship it.*Make it \*\*fast.*\[x\] It is quick.*Numbers attached/s,
    );
    await page.getByRole("link", { name: "History" }).click();
    await click("Restore version 1");
    await click("Restore");
    await eventually(() => page.getByLabel("Title").inputValue()).toBe("Draft");

    await go("overview");
    await click("Turn on auto-claim for TASK-2");
    await sees("no runner is up");
    expect(await tasks.show("2")).toMatchObject({ auto_claim: true });
  });

  test("keep markup as text, and load nothing from elsewhere", async () => {
    const alice = await person();
    const markup = '<img src=x onerror="window.ran=1"><script>window.ran=1</script>';
    const links =
      "[run](javascript:window.ran=1) [data](data:text/html,x) ![pixel](http://127.0.0.1:9/p.png) [site](https://example.com)";
    await alice.client.tasks.create({
      title: markup,
      description: `${markup}\n\n${links}`,
      labels: [markup],
      criteria: [markup],
    });
    await alice.client.tasks.activity.add("1", {
      message: `${markup}\n\n${links}`,
      attach: { name: `${markup}.svg`, data: markup },
    });
    const stars = "*".repeat(20_000);
    for (const message of [
      ">".repeat(20_000),
      "_a*".repeat(20_000),
      `${stars}deep${stars}`,
      "- [x] R&amp;D in setup.py",
    ]) {
      await alice.client.tasks.activity.add("1", { message });
    }
    const { page, sees, card } = await openBoard(alice, "tasks");
    await card(markup).click();
    await sees(`${markup}.svg`);
    await sees("deep");
    await sees("R&D in setup.py", page.locator(".markdown li:has(:checked)"));

    expect(await page.locator("main img, main script").count()).toBe(0);
    const targets = await page.locator(".markdown a").evaluateAll((anchors) => anchors.map(({ href }) => href));
    expect(new Set(targets)).toEqual(new Set(["http://127.0.0.1:9/p.png", "https://example.com/"]));
    expect(await page.evaluate(() => window.ran)).toBeUndefined();
  });
});
