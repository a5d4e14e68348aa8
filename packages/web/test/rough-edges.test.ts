import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { lacksChromium } from "../../../test/support/chromium.ts";
import { openClient } from "../../host/src/index.ts";
import { audit, eventually, openBoard, person, share } from "./support.ts";

const PHONE = { width: 375, height: 700 };

async function expectOnScreen(control) {
  const { x, width } = await control.boundingBox();
  expect([x >= 0, x + width <= PHONE.width]).toEqual([true, true]);
}

/** No runner is up, so it stays queued. */
async function queueRun({ env, cwd }, task) {
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=A", "-c", "user.email=a@example.com", ...args], { cwd });
  git("init", "-b", "main");
  git("commit", "--allow-empty", "-m", "Start");
  const client = await openClient({ env: { ...env, PATH: process.env.PATH }, cwd });
  await client.runner.configure({ folder: cwd });
  await client.tasks.run(task, { agent: "codex", detach: true });
  await client.close();
}

describe.skipIf(lacksChromium())("the board has no dead ends", { timeout: 120_000 }, () => {
  test("in skills, names, pickers and messages", async () => {
    const alice = await person();
    const { tasks, skills } = alice.client;
    await tasks.create({ title: "Plain" });
    const folder = join(alice.cwd, "tidy");
    mkdirSync(folder);
    writeFileSync(join(folder, "SKILL.md"), "---\nname: tidy\ndescription: Tidies\n---\nOld\n");
    writeFileSync(join(folder, "notes.md"), "Kept");
    await skills.add(folder);
    const { page, click, sees, go, card, choose } = await openBoard(alice, "automation/skills");

    await click("New skill");
    await page.getByLabel("Instructions").fill("List the changes");
    await click("Cancel");
    await click("New skill");
    expect(await page.getByLabel("Instructions").inputValue()).toBe("List the changes");
    await page.getByLabel("When an agent").fill("For: notes");
    for (const [name, refusal] of [
      ["tidy", "already has a skill tidy"],
      ["a/b", "lower-case letters"],
    ]) {
      await page.getByLabel(/^Name/).fill(name);
      await click("Create");
      await sees(refusal);
    }
    await click("Dismiss");
    await click("Dismiss");
    expect(await page.locator(".toast").count()).toBe(0);
    await page.getByLabel(/^Name/).fill("Release notes");
    await click("Create");
    await sees("For: notes");
    await click(/^tidy/);
    await click("Edit");
    const text = "---\nname: tidy\ndescription: Tidies up\n---\nNew\n";
    await page.getByLabel("SKILL.md").fill(text);
    await click("Cancel");
    await click("Edit");
    await click("Save");
    await eventually(() => skills.show("tidy")).toMatchObject({ texts: { "SKILL.md": text, "notes.md": "Kept" } });
    await expect(skills.add(undefined, { text, replaces: "stale" })).rejects.toMatchObject({
      code: "VERSION_CONFLICT",
    });

    await go("project/members");
    await sees("Alice");
    await page.route("**/assets/*.js", (route) => route.fulfill({ status: 404 }));
    await page.getByRole("link", { name: "Trash" }).click();
    await sees("This screen could not be loaded");
    await page.unrouteAll();
    await click("Reload");
    await sees("The trash is empty");

    await go("project/members");
    await click("Change your name");
    await page.getByRole("textbox", { name: "Your name" }).fill("Alice Wong");
    await click("Save");
    await sees("Alice Wong");

    await go("tasks");
    await card("Plain").press("d");
    await choose("In 1 month");
    await eventually(async () => (await tasks.show("1")).due_date).not.toBeNull();
    await card("Plain").press("a");
    await page.getByRole("option", { name: "Alice" }).waitFor();
    expect(await page.getByRole("option", { name: /Codex|Claude/ }).count()).toBe(0);
    await page.keyboard.press("Escape");
    await card("Plain").press("r");
    await sees("No agent is ready there");
    expect(
      await page
        .getByLabel(/^Agent/)
        .locator("option")
        .allTextContents(),
    ).toEqual(["The usual one"]);
  });

  test("at a phone's width, or in a rejected change", async () => {
    const alice = await person();
    const { tasks, schedules } = alice.client;
    const relay = await share(alice);
    const labels = ["accessibility", "infrastructure", "documentation", "performance", "security"];
    const description = `|${labels.join("|")}|\n${"|-".repeat(5)}|\n|${labels.join("|")}|`;
    await tasks.create({ title: "Wide", labels, description });
    await tasks.submit("1");
    await tasks.create({ title: "Labelled", labels, status: "backlog" });
    await tasks.create({ title: "Sent" });
    await queueRun(alice, "3");
    await schedules.create({ title: "Hook", webhook: true });
    const board = await openBoard(alice, "tasks");
    const { page, click, button, sees, go, card } = board;
    await page.setViewportSize(PHONE);

    const chips = card("Labelled").locator(".chips");
    const accountedFor = (row) =>
      [...row.querySelectorAll(".chip")].filter((chip) => chip.offsetTop < 10).length + Number(row.dataset.more);
    await eventually(() => chips.evaluate(accountedFor)).toBe(5);
    await audit(board, "phone-board");
    await go("task/TASK-1");
    expect((await page.getByRole("cell", { name: "infrastructure" }).last().boundingBox()).height).toBeLessThan(40);
    await audit(board, "phone-table");
    await go("review/TASK-1");
    const top = async (name) => (await page.getByRole("heading", { name }).boundingBox()).y;
    expect(await top("Changes")).toBeLessThan(await top("Activity"));
    await audit(board, "phone-review");
    await go("runs?q=TASK-3");
    await click(/TASK-3\.1/);
    await page.getByRole("complementary", { name: "Run" }).getByRole("link", { name: "Sent" }).click();
    await page.getByRole("complementary", { name: "Run" }).waitFor({ state: "hidden" });
    expect((await alice.client.runs.list({ search: "TASK-1" })).runs).toEqual([]);
    await go("automation");
    await click(/^Hook/);
    await button("New secret").waitFor();
    await expectOnScreen(button("Delete"));

    await relay.stop();
    await tasks.edit("1", { priority: "high", dependsOn: "2", title: "Wider" });
    await expect(alice.client.sync({ setAside: true })).rejects.toMatchObject({ code: "RELAY_UNREACHABLE" });
    await go("project/health");
    await sees("An edit of TASK-1 Wide");
    const shown = await page.locator("main pre").textContent();
    expect(shown.split("\n").sort()).toEqual(["Depends on: changed", "Priority: High", "Title: Wider"]);
  });
});
