import { describe, expect, test } from "vitest";
import { lacksChromium } from "../../../test/support/chromium.ts";
import { openClient } from "../../host/src/index.ts";
import { audit, eventually, openBoard, person } from "./support.ts";

describe.skipIf(lacksChromium())("the board", () => {
  test("deletes into the trash, takes that back, and restores or erases from there", async () => {
    const alice = await person();
    const { tasks } = alice.client;
    for (const title of ["First", "Second", "Third"]) await tasks.create({ title });
    const board = await openBoard(alice, "task/TASK-1");
    const { page, click, choose, sees, card, titles, go } = board;
    const inTrash = async () => (await tasks.list({ deleted: true })).tasks.map(({ title }) => title);

    await click("More");
    await choose("Delete");
    await sees("Moved TASK-1 to the trash.");
    await click("Undo");
    await eventually(titles).toEqual(["First", "Second", "Third"]);

    for (const title of ["First", "Second"]) await card(title).press("x");
    await click("Change…");
    await choose("Delete");
    await eventually(titles).toEqual(["Third"]);

    await go("task/TASK-2");
    await sees("TASK-2 is in the trash.");
    await page.getByRole("link", { name: "Open Trash" }).click();
    await sees("Deleted by Alice");
    await audit(board, "trash");
    await click("Erase TASK-2");
    await tasks.undelete("2");
    await click("Erase");
    await sees("TASK-2 is not in the trash.");

    await click("Restore TASK-1");
    await sees("The trash is empty");
    await tasks.delete("3");
    await click("Erase TASK-3");
    expect(await inTrash()).toEqual(["Third"]);
    await click("Erase");
    await sees("Erased TASK-3.");
    expect(await inTrash()).toEqual([]);
    expect((await tasks.list()).tasks.map(({ title }) => title)).toEqual(["First", "Second"]);

    await tasks.edit("2", { parent: "1" });
    const codex = await openClient({ env: alice.env, cwd: alice.cwd, caller: { ai: "codex", certain: true } });
    await codex.tasks.claim("2").finally(() => codex.close());
    for (const [choice, said, left] of [
      ["Delete the subtasks too", "Moved TASK-1 and TASK-2 to the trash.", []],
      ["Keep the subtasks", "Moved TASK-1 to the trash.", ["Second"]],
    ]) {
      await go("task/TASK-1");
      await click("More");
      await choose("Delete");
      await page.getByRole("dialog", { name: "TASK-1 has 1 subtask" }).waitFor();
      await choose(choice);
      if (left.length === 0) {
        await sees("Codex is working on TASK-2");
        await click("Take it away");
      }
      await sees(said);
      expect((await tasks.list()).tasks.map(({ title }) => title)).toEqual(left);
      await click("Undo");
      await eventually(titles).toEqual(["First", "Second"]);
    }
  });
});
