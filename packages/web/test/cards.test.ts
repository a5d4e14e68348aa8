import { describe, expect, test } from "vitest";
import { lacksChromium } from "../../../test/support/chromium.ts";
import { eventually, openBoard, person } from "./support.ts";

describe.skipIf(lacksChromium())("cards", { timeout: 120_000 }, () => {
  test("stay where they are dropped, in one write, and the top of To do is claimed next", async () => {
    const alice = await person();
    const { tasks, projects } = alice.client;
    await tasks.create({ title: "Soon", due: "2031-01-01" });
    await tasks.create({ title: "Later", due: "2032-01-01" });
    await tasks.create({ title: "Epic", status: "backlog" });
    await tasks.create({ title: "Child", parent: "3" });
    await tasks.create({ title: "Hot", status: "backlog", priority: "high" });
    const { page, card, lane } = await openBoard(alice, "tasks");
    const column = (status) => lane(status).locator(".card-title").allTextContents();
    const entries = async () => Number.parseInt((await projects.health()).head, 10);
    async function drop(title, target, y, status, expected) {
      const before = await entries();
      await card(title).dragTo(target, { targetPosition: { x: 60, y } });
      await eventually(entries).toBe(before + 1);
      expect((await tasks.list({ status })).tasks.map((task) => task.title)).toEqual(expected);
      await eventually(() => column(status)).toEqual(expected);
    }

    await drop("Child", card("Soon"), 10, "todo", ["Child", "Soon", "Later"]);
    await drop("Soon", lane("todo"), 600, "todo", ["Child", "Later", "Soon"]);
    await drop("Later", card("Hot"), 10, "backlog", ["Later", "Hot", "Epic"]);
    await page.getByText("Moved TASK-2, and changed the priority to High.").waitFor();
    await card("Later").click({ modifiers: ["Shift"] });
    await card("Hot").click({ modifiers: ["Shift"] });
    await drop("Hot", card("Child"), 10, "todo", ["Later", "Hot", "Child", "Soon"]);
    await page.reload();
    await eventually(() => column("todo")).toEqual(["Later", "Hot", "Child", "Soon"]);
    expect(await tasks.claim()).toMatchObject({ title: "Later", priority: 0 });
  });

  test("are selected by range or all at once, stay selected, and keep the keyboard's place", async () => {
    const alice = await person();
    const { tasks } = alice.client;
    for (let number = 1; number <= 60; number++) await tasks.create({ title: `Card ${number}.`, priority: "low" });
    const { page, card, sees, choose } = await openBoard(alice, "tasks");
    const { keyboard } = page;
    const focused = () => page.locator(":focus .card-title").allTextContents();

    await card("Card 2.").click({ modifiers: ["Shift"] });
    await card("Card 4.").click({ modifiers: ["Shift"] });
    await sees("3 selected");
    await keyboard.press("J");
    await sees("4 selected");
    await keyboard.press("Shift+ArrowUp");
    await eventually(async () => (await tasks.list()).tasks[4].title).toBe("Card 1.");
    await keyboard.press("d");
    await choose("Tomorrow");
    await card("Card 5.").getByTitle("Due").waitFor();
    await sees("4 selected");
    await keyboard.press("Control+a");
    await sees("60 selected");
    await page.getByLabel("Search tasks").fill('"Card 59."');
    await sees(/^1 selected/);
    await page.getByLabel("Search tasks").fill("");
    await card("Card 3.").focus();
    await keyboard.press("Escape");

    await keyboard.press("p");
    await choose("No priority");
    await eventually(focused).toEqual(["Card 4."]);
    await page.getByLabel("Search tasks").fill("TASK-16");
    await eventually(() => page.locator(".card-title").allTextContents()).toEqual(["Card 16."]);
  });
});
