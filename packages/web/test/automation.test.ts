import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { lacksChromium } from "../../../test/support/chromium.ts";
import { audit, eventually, invite, openBoard, person, share } from "./support.ts";

describe.skipIf(lacksChromium())("the automation screen", { timeout: 120_000 }, () => {
  test("makes, edits and runs schedules, and approves a member's skill", async () => {
    const alice = await person();
    await share(alice);
    const bob = await invite(alice, "Bob");
    const folder = join(bob.cwd, "tidy");
    mkdirSync(folder);
    writeFileSync(join(folder, "SKILL.md"), "---\nname: tidy\ndescription: Tidy up\n---\n<b>Remove dead code</b>\n");
    await bob.client.skills.add(folder);
    const board = await openBoard(alice, "automation/skills");
    const { page, click, sees } = board;
    const schedules = async () => (await alice.client.schedules.list()).schedules;

    await click("Add fix-bug");
    await click(/^tidy/);
    await sees("<b>Remove dead code</b>");
    await audit(board, "skill");
    await click("Approve");
    await eventually(async () =>
      (await alice.client.skills.list()).skills.map((skill) => skill.needs_approval),
    ).toEqual([false, false]);
    await click("Close");

    await page.getByRole("link", { name: "Schedules" }).click();
    await click("New schedule");
    await page.getByLabel("Each task's title").fill("Weekly review");
    await page.locator("[name=on]").selectOption("Friday");
    await page.getByLabel("Time zone").fill("Europe/Berlin");
    await page.locator("[name=who]").selectOption({ label: "Bob" });
    await audit(board, "new-schedule");
    await click("Create");
    await click(/^Weekly review/);
    await click("Edit");
    await page.getByLabel("Description").fill("Look back");
    await click("Save");
    await eventually(schedules).toMatchObject([
      { cron: "0 9 * * 5", zone: "Europe/Berlin", assignee_name: "Bob", description: "Look back" },
    ]);
    await click("Run now");
    await page.getByRole("link", { name: "TASK-1" }).waitFor();
    await audit(board, "schedule");
    await click("Close");
    await click("Pause Weekly review");

    await click("New schedule");
    await page.getByLabel("Each task's title").fill("Alert");
    await page.locator("[name=when]").selectOption("webhook");
    await page.locator("[name=who]").selectOption("agent:codex");
    await page.locator("[name=skill]").selectOption("fix-bug");
    await click("Create");
    await sees(/^whsec_/);
    await audit(board, "webhook");
    await click("Done");
    expect(await schedules()).toMatchObject([{ title: "Alert", agent: "codex", skill: "fix-bug" }, { paused: true }]);
    await audit(board, "schedules");
  });
});
