import { describe, expect, test } from "vitest";
import { describeAgent, heldReply } from "../../../test/support/agents/index.ts";
import { lacksChromium } from "../../../test/support/chromium.ts";
import { COMPLETE, runnerComputer } from "../../../test/support/runner.ts";
import { openPhone } from "./phone.ts";
import { eventually, invite, person, share } from "./support.ts";

const PHOTO = { name: "image.jpg", mimeType: "image/jpeg", buffer: Buffer.from("a photo") };

describe.skipIf(lacksChromium())("the board on a phone", { timeout: 300_000 }, () => {
  test("has every screen and sheet fit a thumb, moves cards by tapping, and closes a sheet on Back", async () => {
    const alice = await person();
    const { tasks, milestones, schedules } = alice.client;
    const { milestone_id } = await milestones.create("Spring");
    await schedules.create({ title: "Weekly report", every: "weekly" });
    const fields = { description: "It *sticks*.", criteria: ["It shuts"], labels: ["garden"], milestone: "Spring" };
    await tasks.create({
      title: "Mend the gate before the sheep find out",
      assign: "me",
      due: "2020-01-01",
      ...fields,
    });
    await tasks.edit("1", { estimate: 3 });
    await tasks.create({ title: "Oil", parent: "1" });
    await tasks.create({ title: "Paint", dependsOn: "2" });
    await tasks.create({ title: "Sow", status: "backlog" });
    await tasks.create({ title: "Old" });
    await tasks.delete("5");
    const phone = await openPhone(alice);
    const { page, tap, open, option, back, sees, check, lane } = phone;
    const sheets = () => page.locator("dialog[open]").count();
    const column = () => page.getByRole("navigation", { name: "Columns" }).locator("[aria-current=true]").innerText();
    const order = async () =>
      (await tasks.list({ status: "todo" })).tasks.map(({ short_id }) => short_id.at(-1)).join("");

    await page.getByRole("link", { name: "Home 1 waiting" }).waitFor();
    await sees("Overdue");
    await check("home");
    await open("Tasks");
    await eventually(column).toMatch(/To do/);
    await check("board");
    await tap(/^Backlog/);
    await eventually(async () => (await lane("backlog").boundingBox()).x).toBe(0);
    await eventually(column).toMatch(/Backlog/);
    await tap("Move TASK-4");
    await check("move");
    expect(await page.getByRole("dialog").boundingBox()).toEqual({ x: 0, y: 0, width: 375, height: 667 });
    await option("To do");
    await sees("After TASK-2");
    await check("place");
    await option("After TASK-2");
    await eventually(order).toBe("1243");
    await tap(/^To do/);
    await tap("Move TASK-3");
    await option("Select");
    await phone.card("Sow").tap();
    await sees("2 selected");
    await tap("Move TASK-3");
    await option("Move up or down");
    await option("At the top");
    await eventually(order).toBe("4312");
    await tap("Clear the selection");

    // Back closes one sheet at a time, keeps a filter that a sheet set, and then leaves the screen.
    await tap("Label");
    await option("garden");
    await tap("New task");
    await tap(/Priority$/);
    await eventually(sheets).toBe(2);
    await back();
    await eventually(sheets).toBe(1);
    await check("new-task");
    await back();
    await eventually(sheets).toBe(0);
    await eventually(phone.titles).toEqual(["Mend the gate before the sheep find out"]);
    await tap("Menu");
    await check("menu");
    await tap(/^Search/);
    await check("search");
    await tap("Cancel");
    await tap("Close the menu");
    await back();
    await sees("Waiting for you");

    await open(/Mend the gate/);
    await sees("It shuts");
    await check("task");
    const choosing = page.waitForEvent("filechooser");
    await tap("Take a photo");
    expect(await (await choosing).element().getAttribute("capture")).toBe("environment");
    await (await choosing).setFiles(PHOTO);
    await phone.send("Comment", "See the hinge", "Comment");
    await sees("image.jpg", page.locator(".timeline"));
    await check("comment");
    await tap("Back");
    await sees("Waiting for you");

    for (const [path, text, sheet] of [
      ["tasks?view=list", "4 tasks"],
      ["tasks?view=waves", "Wave 2"],
      ["task/TASK-1?tab=history", "Version 1", /^Restore/],
      ["overview", "Work finished"],
      ["feed", "Paint"],
      ["mine", "Mend the gate"],
      ["milestones", "Spring", /^New/],
      [`milestones/${milestone_id}`, "Mend the gate"],
      ["automation", "Weekly report", /^New/],
      ["chat", "What needs doing?"],
      ["trash", "Old", /^Erase/],
      ["project", "Alice"],
    ]) {
      await phone.go(path);
      await sees(text, page.locator("main > :not(.page-head)"));
      const name = path.replace(milestone_id, "one").replace(/\W+/g, "-");
      await check(name);
      if (sheet) {
        await page.locator("main").getByRole("button", { name: sheet }).first().tap();
        await page.getByRole("dialog").waitFor();
        await check(`${name}-sheet`);
        await tap("Cancel");
      }
      if (path !== "automation" && path !== "project") continue;
      for (const tab of (await page.locator("main .tabs a").allInnerTexts()).slice(1)) {
        await open(tab);
        await page.locator(".tabs [aria-current]", { hasText: tab }).waitFor();
        await page.locator("main .column :is(p, button, li)").first().waitFor();
        await check(`${name}-${tab}`);
      }
    }
  });

  describeAgent("codex", "an agent's loop", () => {
    test("goes from a new task to its merge by tapping", async () => {
      const computer = await runnerComputer({ name: "Alice" });
      const { client, script } = computer;
      const words = Array.from({ length: 12 }, (_, index) => `word ${index + 1}\n`).join("");
      computer.commit("old.txt", words);
      await client.runner.configure({ agent: "codex" });
      await share(computer);
      const bob = await invite(computer, "Bob");
      await computer.serve();
      const [his, hers] = await Promise.all([openPhone(bob), openPhone({ ...computer, cwd: computer.folder })]);
      const { page, tap, open, sees, check, send } = hers;
      const dock = page.getByRole("complementary", { name: "Run" });

      await his.tap("New task");
      await his.page.getByLabel("Description").fill("Give the list a *better* name");
      await his.page.getByLabel("Then send it to a computer").tap();
      await his.send("Title", "Rename the list", "Create task");
      const alices = await his.page.getByRole("option", { name: "Alice-pc" }).getAttribute("value");
      await his.page.getByLabel(/^Computer/).selectOption(alices);
      await his.check("send");
      await his.tap("Send");

      const thinking = heldReply();
      script(thinking.step, { text: "BLOCKED: Which name?\n- new.txt\n- list.txt" });
      await open(/Run approval/);
      await sees("Give the list a *better* name", dock);
      await check("consent");
      await tap("Allow");
      await thinking.reached;
      await send("Message to the agent", "Keep it short", "Steer now");
      await sees("The agent has a question", dock);
      expect(computer.told()).toContain("Keep it short");
      await check("question");
      script({ command: "sed 's/word 2$/second/' old.txt > new.txt; rm old.txt" }, COMPLETE);
      await send("Message to the agent", "new.txt", "Answer");
      await computer.becomes("1", "awaiting_approval");
      await hers.back();
      await dock.waitFor({ state: "hidden" });
      await open("Runs");
      await sees("Succeeded");
      await check("runs");
      await tap(/Rename the list/);
      await open("Review the changes");

      await sees("Give the list a better name");
      await sees("old.txt → new.txt");
      expect(await page.locator(".line:is(.added, .removed) code").allTextContents()).toEqual(["-word 2", "+second"]);
      await check("review");
      await tap("Comment on removed line 2 of old.txt");
      await check("line");
      await send("Your comment on this line", "Keep this word", "Add comment");
      await sees("Keep this word", page.locator(".line-comments article"));
      await tap("Show the whole file");
      await sees("word 12");
      script({ command: "sed 's/second/word 2/' new.txt > x; mv x new.txt" }, COMPLETE);
      await tap("Reject");
      await check("send-back");
      await send("What must change?", "Only rename it", "Send back");
      await tap("Review the new work");
      await sees("Its text is unchanged.");
      expect(computer.told()).toMatch(/old\.txt:2.*Keep this word/s);
      await tap("Approve and merge");
      await computer.becomes("1", "done");
      expect(computer.git("show", "main:new.txt")).toBe(words);

      // These need a relay.
      for (const [path, text, button] of [
        ["project", "Bob", "Invite"],
        ["project/devices", "This computer", "Add a device"],
      ]) {
        await hers.go(path);
        await sees(text);
        await check(text);
        await tap(button);
        await page.getByRole("dialog").waitFor();
        await check(button);
      }
    });
  });
});
