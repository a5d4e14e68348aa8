import { describe, expect, test } from "vitest";
import { lacksChromium } from "../../../test/support/chromium.ts";
import { audit, eventually, openBoard, person } from "./support.ts";

describe.skipIf(lacksChromium())("the board", () => {
  test("edits a comment and a criterion in place, and asks before it replaces another edit", async () => {
    const alice = await person();
    const { tasks } = alice.client;
    await tasks.create({ title: "Release", criteria: ["Tsets pass"] });
    const attach = { name: "log.txt", data: "contents" };
    const { entry_id } = await tasks.activity.add("1", { message: "Looks godo", attach });
    const board = await openBoard(alice, "task/TASK-1");
    const { page, click, sees } = board;
    const stored = async () => (await tasks.activity.show("1", entry_id)).message;

    await click("Edit the comment");
    const area = page.getByLabel("The comment, in Markdown");
    expect(await area.inputValue()).toBe("Looks godo");
    await area.fill("");
    await area.pressSequentially("Ask @a");
    await page.getByRole("option", { name: "@Alice" }).click();
    expect(await area.inputValue()).toBe("Ask @Alice ");
    await area.fill("Looks good");
    await tasks.activity.edit("1", entry_id, { message: "From my laptop" });
    await sees("The comment has changed since you began");
    await click("Save");
    await sees("so yours is not saved");
    expect(await stored()).toBe("From my laptop");
    await click("Replace it with mine");
    await eventually(stored).toBe("Looks good");
    for (const text of ["· edited", "log.txt"]) await sees(text);

    const criterion = page.getByRole("textbox", { name: "Criterion 1" });
    await click("Edit criterion 1");
    await criterion.press("Escape");
    await click("Edit criterion 1");
    await criterion.fill("Tests pass");
    await audit(board, "comment-edits");
    await criterion.press("Enter");
    await eventually(async () => (await tasks.show("1")).criteria).toEqual([{ text: "Tests pass", done: false }]);

    await tasks.submit("1");
    await board.go("feed");
    await sees("moved it to In review");
    await click(/^New task/);
    const description = page.getByLabel("Description", { exact: true });
    await description.pressSequentially("For @a");
    await page.getByRole("option", { name: "@Alice" }).waitFor();
    await description.press("Enter");
    await eventually(() => description.inputValue()).toBe("For @Alice ");
  });
});
