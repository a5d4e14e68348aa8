import { describe, expect, test } from "vitest";
import { lacksChromium } from "../../../test/support/chromium.ts";
import { audit, eventually, openBoard, person } from "./support.ts";

describe.skipIf(lacksChromium())("a project's key on the board", () => {
  test("is set in the settings and shown for every id, and a task takes its pull request and branch", async () => {
    const alice = await person();
    const { tasks } = alice.client;
    await tasks.create({ title: "First" });
    await tasks.create({ title: "Second", dependsOn: "1", description: "After WEB-1 and TASK-1, in UTF-8." });
    const board = await openBoard(alice, "project/settings");
    const { page, click, type, sees, go, card } = board;

    await click("Change the key");
    await type(/^Key$/, "web");
    await click("Save");
    await sees("Ids read WEB-12");
    await go("tasks");
    await eventually(() => card("Second").textContent()).toMatch(/WEB-2.*WEB-1/);
    expect(await page.locator("main").textContent()).not.toContain("TASK-");

    await go("task/WEB-2");
    await eventually(() => page.locator(".markdown a").allTextContents()).toEqual(["WEB-1", "TASK-1"]);
    await click("Set the pull request or branch");
    await type(/^Pull request$/, "https://example.com/pull/7");
    await type(/^Branch$/, "fix-login");
    await click("Save");
    await sees("Open the pull request");
    expect(await tasks.show("2")).toMatchObject({ git_branch: "fix-login" });
    await audit(board, "task-with-code");

    await tasks.submit("2", { reviewer: "Alice" });
    await go("review/TASK-2");
    for (const text of ["Reviewer: Alice", "fix-login", "The code is not shown here"]) await sees(text);
    await page.getByRole("link", { name: "WEB-2", exact: true }).waitFor();
  });
});
