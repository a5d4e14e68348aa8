import { describe, expect, test } from "vitest";
import { lacksChromium } from "../../../test/support/chromium.ts";
import { toolComputer } from "../../runner/test/tool-computer.ts";
import { audit, eventually, openBoard } from "./support.ts";

describe.skipIf(lacksChromium())("the board", { timeout: 90_000 }, () => {
  test("splits a task, shows how its runs went, and sets limits and Cursor Cloud", async () => {
    const { client, env, folder, script, model } = await toolComputer();
    await client.assistant.configure({ url: `${model.url}/v1`, model: "scripted" });
    await client.tasks.create({ title: "Add billing" });
    await client.skills.add("write-tests");
    const board = await openBoard({ client, env, cwd: folder }, "automation/splits?task=TASK-1");
    const { page, sees, click } = board;

    const subtasks = [
      { title: "Write tests for <b>invoices</b>", description: "Cover tax and rounding." },
      { title: "Draw a PDF", after: [1] },
    ];
    script({ text: JSON.stringify({ subtasks }) });
    await click("Propose subtasks");
    await sees("Write tests for <b>invoices</b>");
    expect((await client.tasks.list()).tasks).toHaveLength(1);
    await audit(board, "split-plan");
    await click("Create and run 2 subtasks");
    await sees("Wave 2");
    await client.tasks.run("2");
    await sees("In review");
    await audit(board, "splits");

    await page.getByRole("link", { name: "Insight" }).click();
    await page.getByRole("row", { name: /write-tests 1 100%/ }).waitFor();
    await audit(board, "insight");

    await page.getByRole("link", { name: "Agents" }).click();
    await page.getByLabel("Quiet hours").fill("10pm-7am");
    await click("Save limits");
    await eventually(async () => (await client.runner.limits()).limits.quiet_hours?.from).toBe("22:00");
    await click("Turn on");
    await sees("in the clear.", page.getByRole("dialog"));
    await click("Turn on");
    await board.button("Turn off").waitFor();
    expect((await client.agents.list()).agents.at(-1)).toMatchObject({ agent: "cursor_cloud", enabled: true });
    await audit(board, "agents");
  });
});
