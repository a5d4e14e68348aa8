import { describe, expect, test } from "vitest";
import { lacksChromium } from "../../../test/support/chromium.ts";
import { lacksPrograms, SANDBOX } from "../../../test/support/needs.ts";
import { reviewComputer, SERVER } from "../../runner/test/review-computer.ts";
import { audit, openBoard } from "./support.ts";

describe.skipIf(lacksChromium() || lacksPrograms("git", ...SANDBOX))("the review screen", { timeout: 90_000 }, () => {
  test("takes comments on lines by keyboard, and sends them back", async () => {
    const computer = await reviewComputer();
    const { client } = computer;
    computer.commit("café.js", 'export function greet() {\n  return "Hello";\n}\n');
    await client.runner.configure({ check: "printf '\\033[32m1 passed\\033[0m'" });
    await computer.handIn("sed s/Hello/bonjour/ café.js > new; mv new café.js");
    const board = await openBoard({ ...computer, cwd: computer.folder }, "review/TASK-1");
    const { page } = board;
    await board.sees("café.js", page.locator("summary"));
    expect(await page.getByRole("region", { name: "Check" }).locator("pre").textContent()).toBe("1 passed");

    await board.reach(board.button("Comment on line 1 of café.js"), "ArrowDown");
    await page.keyboard.press("ArrowDown");
    await page.keyboard.press("Enter");
    await page.getByLabel("Your comment on this line").waitFor();
    await page.keyboard.type("Start with a **capital** <b>B</b>.");
    await board.press("Add comment");
    await board.sees("Start with a capital <b>B</b>.", page.locator(".line-comments article"));
    await board.click("Comment on removed line 2 of café.js");
    await page.getByLabel("Your comment on this line").fill("Keep this as the default.");
    await audit(board, "review-comments");
    await board.click("Add comment");
    await board.sees("Keep this", page.locator(".line-comments article"));
    expect((await client.tasks.review("1")).line_comments).toMatchObject([
      { path: "café.js", line: 2, removed: false, code: '  return "bonjour";' },
      { line: 2, removed: true },
    ]);

    await board.click("Reject");
    await board.sees("The agent also gets 2 comments");
    await board.click("Send back");
    await computer.becomes("1", "in_progress");
    await client.tasks.run("1");
    expect(computer.lastPrompt()).toMatch(/café\.js:2.*capital.*Keep this as the default/s);
  });

  test("starts and stops a preview, and hands in the reviewer's own commit", async () => {
    const computer = await reviewComputer();
    const { client } = computer;
    await client.runner.configure({ preview: "echo Missing script: dev; exit 1" });
    await computer.handIn("echo bonjour > page");
    computer.amend("page", "Bonjour\n");
    const board = await openBoard({ ...computer, cwd: computer.folder }, "review/TASK-1");
    await board.press("Start preview");
    await board.sees("Missing script: dev");
    await client.runner.configure({ preview: SERVER });
    await board.press("Start preview");
    const link = board.page.getByRole("link", { name: /127\.0\.0\.1/ });
    expect(await (await fetch(await link.getAttribute("href"))).text()).toBe("Bonjour\n");
    expect(await board.button("Approve and merge").isDisabled()).toBe(true);
    await audit(board, "review-preview");
    await board.press("Stop preview");
    await board.sees("It was stopped.");

    await board.press("Hand them in");
    await board.press("Review the new work");
    await board.sees("+Bonjour");
    await board.click("Approve and merge");
    await computer.becomes("1", "done");
    expect(computer.git("show", "main:page")).toBe("Bonjour\n");
  });
});
