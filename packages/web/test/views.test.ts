import { describe, expect, test } from "vitest";
import { lacksChromium } from "../../../test/support/chromium.ts";
import { audit, eventually, openBoard, person } from "./support.ts";

describe.skipIf(lacksChromium())("the board", () => {
  test("saves filters as a view, renames a label, lists my tasks everywhere, and archives", async () => {
    const alice = await person();
    const { tasks, projects, views } = alice.client;
    await tasks.create({ title: "Late", labels: ["bug"], due: "2020-01-01", assign: "me" });
    await tasks.create({ title: "Ignored", labels: ["wontfix"], due: "2020-01-01" });
    await tasks.create({ title: "Undated" });
    await projects.create("side");
    await projects.link("default");
    await tasks.create({ title: "Elsewhere", assign: "me", priority: "high", project: "side" });
    const board = await openBoard(alice, "tasks");
    const { page, click, choose, sees, titles, go } = board;
    const link = (name) => page.getByRole("navigation", { name: "Main" }).getByRole("link", { name });

    for (const [filter, value] of [
      ["Due before", "Today"],
      ["Without label", "wontfix"],
    ]) {
      await click("More filters");
      await choose(filter);
      await page.getByRole("combobox", { name: /^(Due before|Label)$/ }).waitFor();
      await choose(value);
    }
    await eventually(titles).toEqual(["Late"]);
    await click("Save view");
    await page.getByLabel("Name").fill("Overdue");
    await click("Save");
    await link("Overdue").waitFor();
    await audit(board, "view");

    await go("project/labels");
    await click("Rename wontfix");
    await page.getByLabel("Name", { exact: true }).fill("later");
    await click("Rename");
    await sees("Renamed it on 1 task.");
    await audit(board, "labels");
    await eventually(() => link("Overdue").getAttribute("href")).toContain("not-label=later");
    await link("Overdue").click();
    await eventually(titles).toEqual(["Late"]);
    await click("Delete the view Overdue");
    await eventually(titles).toHaveLength(3);
    await click("Undo");
    await link("Overdue").waitFor();
    expect((await views.list()).views[0].filter).toEqual({ notLabels: ["later"], dueBefore: "Today" });

    const mine = () => page.locator("main .entry strong").allTextContents();
    await link("My tasks").click();
    await eventually(mine).toEqual(["Elsewhere", "Late"]);
    await audit(board, "my-tasks");
    await go("project/settings");
    await click("Archive");
    await sees("default (archived)");
    await link("My tasks").click();
    await eventually(mine).toEqual(["Elsewhere"]);
  });
});
