import { describe, expect, test } from "vitest";
import { lacksChromium } from "../../../test/support/chromium.ts";
import { audit, eventually, openBoard, person } from "./support.ts";

describe.skipIf(lacksChromium())("the board", () => {
  test("plans a cycle, charts it, and carries its open work over", async () => {
    const alice = await person();
    const { tasks, milestones } = alice.client;
    await milestones.create("<b>Sprint 1</b>", {
      start: "5 days ago",
      due: "in 3 days",
      description: "Ship the **login**.",
    });
    await tasks.create({ title: "Finished", milestone: "current", estimate: 3, status: "done" });
    await tasks.create({ title: "Unfinished" });
    const board = await openBoard(alice, "task/TASK-2");
    const { page, click, choose, sees, go } = board;

    await click(/^Milestone/);
    await choose("Sprint 1");
    await click(/^Estimate/);
    await choose("2.5");
    await eventually(() => tasks.show("2")).toMatchObject({ milestone: "<b>Sprint 1</b>", estimate: 2.5 });

    await go("milestones");
    await click("New milestone");
    await page.getByLabel("Description").fill("Kept through Cancel");
    await click("Cancel");
    await click("New milestone");
    await page.getByLabel("Name").fill("Sprint 2");
    await page.getByLabel("Due date").fill("2099-01-31");
    await click("Create milestone");
    await sees("0 of 0 tasks done");
    expect(JSON.stringify(await milestones.show("Sprint 2"))).toContain("Kept through Cancel");
    await audit(board, "milestones");

    await page.getByRole("link", { name: "<b>Sprint 1</b>" }).click();
    await page.getByRole("img", { name: /1 of 2 done$/ }).waitFor();
    await click("Count by estimate");
    await page.getByRole("img", { name: /3 of 5\.5 done$/ }).waitFor();
    await sees("Unfinished");
    await audit(board, "milestone");

    await click("Close…");
    await click("Close milestone");
    await sees("Moved 1 task to Sprint 2.");
    await sees("1 carried over");
    expect(await milestones.show("Sprint 2")).toMatchObject({
      due_date: "2099-01-31",
      progress: { open: { tasks: 1 } },
    });

    await alice.client.views.save("This cycle", { milestone: "current" });
    await page.getByRole("link", { name: "This cycle" }).click();
    await sees("No tasks match");
    await sees("There is no current cycle.");
    expect((await tasks.list({ view: "This cycle" })).tasks).toEqual([]);
    await expect(tasks.edit("2", { milestone: "current" })).rejects.toMatchObject({ code: "NOT_FOUND" });

    await alice.client.views.save("Gone", { milestone: "Sprint 2" });
    await milestones.delete("Sprint 2", { confirm: true });
    await page.getByRole("link", { name: "Gone" }).click();
    await sees("Milestone: unknown");
    expect((await tasks.list({ view: "Gone" })).tasks).toEqual([]);

    await tasks.edit("2", { due: "tomorrow", autoClaim: true, dependsOn: "1" });
    await go("feed");
    await sees("changed auto-claim, due date, dependencies");
  });
});
