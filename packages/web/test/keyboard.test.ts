import { describe, test } from "vitest";
import { lacksChromium } from "../../../test/support/chromium.ts";
import { audit, eventually, invite, openBoard, person, share } from "./support.ts";

describe.skipIf(lacksChromium())("without a mouse", { timeout: 120_000 }, () => {
  test("a newcomer writes a first task from Home, reviews it, and sets up automation", async () => {
    const alice = await person();
    const { tasks, schedules, skills, runner } = alice.client;
    const board = await openBoard(alice);
    const { page, press, follow, type, sees } = board;
    const { keyboard } = page;
    await sees("Start with a task");
    await audit(board, "first-task");
    await press("Create a task");
    await keyboard.type("Plan the week\n");
    await sees("Nobody will pick these up");

    await tasks.submit("1");
    await follow(/Plan the week.*Review/);
    await press("Reject");
    await keyboard.type("Add Friday");
    await keyboard.press("Control+Enter");
    await eventually(() => tasks.show("1")).toMatchObject({ status: "in_progress" });
    await tasks.submit("1");
    await press("Approve");
    await eventually(() => tasks.show("1")).toMatchObject({ status: "done" });

    await keyboard.type("ga");
    await press("New schedule");
    await keyboard.type("Stand-up");
    await board.reach(page.locator("[name=when]"), "ArrowUp");
    await keyboard.press("Control+Enter");
    await press("Pause Stand-up");
    await eventually(() => schedules.list()).toMatchObject({ schedules: [{ cron: "0 9 * * 1-5", paused: true }] });
    await press(/^Stand-up/);
    await press("Delete");
    await page.getByRole("dialog", { name: "Delete Stand-up?" }).waitFor();
    await press("Delete");
    await sees("Nothing repeats yet");
    await follow("Skills");
    await press("Add fix-bug");
    await eventually(() => skills.list()).toMatchObject({ skills: [{ name: "fix-bug" }] });
    await follow("Agents");
    await type("Runs at once", "4\n");
    await eventually(() => runner.limits()).toMatchObject({ limits: { runs: 4 } });
  });

  test("an owner manages members, devices, the memory, settings and projects", async () => {
    const alice = await person();
    const { projects, memory } = alice.client;
    await share(alice);
    await invite(alice, "Bob");
    const { page, press, follow, type, choose, reach, sees, button } = await openBoard(alice, "tasks");
    const { keyboard } = page;

    await keyboard.type("gp");
    await press("Role of Bob: member");
    await choose("Viewer");
    await button("Role of Bob: viewer").waitFor();
    await press("Invite");
    await choose("Member");
    await press("Done");
    await press("Withdraw");
    await button("Withdraw").waitFor({ state: "hidden" });
    await follow("Devices");
    await press("Add a device");
    await sees("openmates login");
    await keyboard.press("Escape");
    await follow("Memory");
    await press("Write the memory");
    await keyboard.type("Use tabs");
    await keyboard.press("Control+Enter");
    await eventually(() => memory.show()).toMatchObject({ memory: { text: "Use tabs" } });
    await follow("Health");
    await press("Verify everything");
    await sees("Nothing was altered");
    await follow("Settings");
    await reach(page.getByLabel("Review agents' work"), "Space");
    await press("Rename");
    await type(/^Name/, "Shop\n");
    await eventually(() => projects.settings()).toMatchObject({ settings: { name: "Shop", review: false } });

    await press("Project: Shop");
    await choose("New project");
    await type(/^Name/, "Garden\n");
    await button("Project: Garden").waitFor();
  });
});
