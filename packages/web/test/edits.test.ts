import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { lacksChromium } from "../../../test/support/chromium.ts";
import { audit, eventually, openBoard, person } from "./support.ts";

const CLASH = "Someone changed this while you edited it";

describe.skipIf(lacksChromium())("a form that is open while its record changes", () => {
  test("keeps the other edit of a schedule, and asks before it replaces the same part", async () => {
    const alice = await person();
    const { schedules } = alice.client;
    const { schedule_id: id } = (await schedules.create({ title: "Report", every: "daily", zone: "UTC" })).schedule;
    const stored = async () => (await schedules.show(id)).schedule;
    const board = await openBoard(alice, "automation");
    const { page, click, sees } = board;
    await click(/^Report/);
    await click("Edit");
    await page.getByLabel("Description").fill("Mine");
    const theirs = { title: "Digest", zone: "Asia/Tokyo", agent: "codex" };
    await schedules.edit(id, theirs);
    await click("Save");
    await eventually(stored).toMatchObject({ ...theirs, description: "Mine" });

    await sees("Mine", page.locator("dialog pre"));
    await click("Edit");
    await page.getByLabel("Description").fill("Mine again");
    await schedules.edit(id, { description: "Theirs" });
    await click("Save");
    await sees("Theirs", page.getByRole("dialog", { name: CLASH }));
    await audit(board, "clash");
    await click("Cancel");
    expect((await stored()).description).toBe("Theirs");
    await click("Save");
    await click("Replace it with mine");
    await eventually(stored).toMatchObject({ description: "Mine again" });
    await expect(schedules.edit(id, { title: "Late", ifVersion: 1 })).rejects.toMatchObject({
      code: "VERSION_CONFLICT",
    });
  });

  test("does the same for limits, a project's name, a title and the memory", async () => {
    const alice = await person();
    const { runner, projects, tasks, memory } = alice.client;
    const { page, click, sees, go } = await openBoard(alice, "automation/agents");
    await page.getByLabel("Runs at once").fill("7");
    await runner.limits({ minutes: 15 });
    await eventually(() => page.getByLabel("Minutes for each run").inputValue()).toBe("15");
    await runner.limits({ runs: 3, chain: 9 });
    await click("Save limits");
    await click("Replace it with mine");
    await sees("Saved the limits");
    expect((await runner.limits()).limits).toMatchObject({ runs: 7, minutes: 15, chain: 9 });

    await go("project/settings");
    await click("Rename");
    await page.getByRole("textbox", { name: "Name" }).fill("Mine");
    await projects.settings({ name: "Theirs" });
    await click("Rename");
    await sees("Theirs", page.getByRole("dialog", { name: CLASH }));

    await tasks.create({ title: "First" });
    await go("task/TASK-1");
    await page.getByLabel("Title").fill("Mine");
    await tasks.edit("1", { title: "Theirs" });
    await page.keyboard.press("Enter");
    await click("Cancel");
    await sees("This title is not saved");
    await click("Discard mine");
    expect(await page.getByLabel("Title").inputValue()).toBe("Theirs");

    await memory.edit({ text: "one" });
    await go("project/memory");
    await click("Edit the memory");
    await page.getByLabel("The memory, in Markdown").fill("mine");
    await memory.edit({ text: "theirs" });
    await click("Save");
    await sees("Someone changed the same lines");
    expect((await memory.show()).memory.text).toBe("theirs");
    await click("Replace it with mine");
    await eventually(() => memory.show()).toMatchObject({ memory: { text: "mine" } });
  });
});

test("a ready-made skill does not replace one that a member has just added under its name", async () => {
  const { client, cwd } = await person();
  const folder = join(cwd, "fix-bug");
  mkdirSync(folder);
  writeFileSync(join(folder, "SKILL.md"), "---\nname: fix-bug\ndescription: Ours\n---\nOur way\n");
  await client.skills.add(folder);

  await expect(client.skills.add(undefined, { readyMade: "fix-bug" })).rejects.toMatchObject({
    code: "ALREADY_EXISTS",
  });
  expect((await client.skills.list()).skills).toMatchObject([{ description: "Ours" }]);
});
