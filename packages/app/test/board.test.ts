import { readFileSync } from "node:fs";
import { describe, expect, onTestFinished, test } from "vitest";
import { lacksChromium } from "../../../test/support/chromium.ts";
import { serveRelay } from "../../../test/support/cli.ts";
import { DESKTOP, eventually, openApp, team } from "./support.ts";

describe.skipIf(lacksChromium())("the board's screens on the worker", () => {
  test("they follow the project, keep a draft over a reload, and carry files both ways", async () => {
    const world = await team();
    const { tasks } = world.owner.client;
    await tasks.create({ title: "Fix the gate" });
    const { page, go, card, sees, click } = await openApp(world, { viewport: DESKTOP });

    await go("tasks");
    await card("Fix the gate").getByText("Fix the gate").click();
    await tasks.activity.add("1", { message: "From the terminal", attach: [{ name: "plan.txt", data: "Oil it" }] });
    await sees("From the terminal");
    const [download] = await Promise.all([page.waitForEvent("download"), click(/plan\.txt/)]);
    expect(readFileSync(await download.path(), "utf8")).toBe("Oil it");

    const comment = page.getByRole("textbox", { name: "Comment" });
    await comment.fill("The hinge is bent");
    // Leaving asks first for as long as the draft is not stored.
    await page.waitForFunction(() => dispatchEvent(new Event("beforeunload", { cancelable: true })));
    await page.reload();
    await eventually(() => comment.inputValue()).toBe("The hinge is bent");
    const file = { name: "hinge.txt", mimeType: "text/plain", buffer: Buffer.from("Bent") };
    await page.locator("input[type=file]").first().setInputFiles(file);
    await click("Comment");
    await sees("The hinge is bent", page.locator(".timeline"));
    expect(Buffer.from(await (await tasks.attachments.get("1", "hinge.txt")).bytes()).toString()).toBe("Bent");
    expect(world.site.log.join()).not.toContain("TASK-1");
  });

  test("an owner's browser is offered nothing that needs a computer, and is told so", async () => {
    const world = await team();
    const { tasks, schedules } = world.owner.client;
    await tasks.create({ title: "Fix the gate", labels: ["garden"] });
    await tasks.create({ title: "Old" });
    await tasks.delete("2");
    await schedules.create({ title: "On a push", webhook: true });
    const { page, go, sees, click } = await openApp(world, { pair: true, viewport: DESKTOP });
    const main = page.locator("main");
    const denied = /^(Invite|Add a device|Remove|Erase|Rename$|Change the|Propose|Save limits|Pause|Copy for|Role of)/;

    for (const [screen, text] of [
      ["task/TASK-1", "Acceptance criteria"],
      ["trash", "It takes a computer to erase"],
      ["runs", "on a computer"],
      ["chat", "It takes a computer to chat"],
      ["automation/schedules", "On a push"],
      ["automation/skills", "No skills yet"],
      ["automation/splits", "It takes a computer to have a model"],
      ["automation/agents", "It takes a computer to run agents"],
      ["project/members", "(you)"],
      ["project/devices", "Phone"],
      ["project/memory", "on a computer"],
      ["project/health", "No computer runs agents"],
      ["project/bridges", "It takes a computer to keep tasks"],
      ["project/settings", "It takes a computer to change"],
    ]) {
      await go(screen);
      await sees(text, main);
      expect.soft(await main.getByRole("button", { name: denied }).allInnerTexts(), screen).toEqual([]);
      expect.soft(await page.getByRole("alert").allInnerTexts(), screen).toEqual([]);
      const strays = await page.evaluate(() => [
        ...[...document.querySelectorAll("code")]
          .map((code) => code.parentElement.textContent)
          .filter((advice) => !/(on|takes) a computer/.test(advice)),
        ...[...document.querySelectorAll('a:not([href^="#/"], [target])')].map((link) => link.outerHTML),
      ]);
      expect.soft(strays, screen).toEqual([]);
    }
    await go("task/TASK-1");
    await sees("Acceptance criteria");
    await click(/^Search/);
    await page.getByRole("option", { name: "Set priority" }).waitFor();
    expect(await page.getByRole("option", { name: /Split into|another project|New project/ }).count()).toBe(0);
  });

  test("tabs see each other's writes with the relay away, list them as unsent, and send each once", async () => {
    const world = await team();
    const { owner, relay, site } = world;
    const first = await openApp(world, { viewport: DESKTOP });
    const second = await first.newTab(site.url);
    for (const tab of [first, second]) {
      await tab.go("tasks");
      await tab.sees("No open tasks");
    }
    await relay.stop();
    for (const [tab, other, title] of [
      [first, second, "From the first tab"],
      [second, first, "From the second tab"],
    ]) {
      await tab.click("New task");
      await tab.page.keyboard.type(`${title}\n`);
      await other.card(title).waitFor();
    }
    await second.sees("2 changes queued on this device");
    // The tab that was opened first is the one that always follows the relay.
    await first.page.close();
    await second.page.getByRole("link", { name: "Show", exact: true }).click();
    const unsent = second.page.getByRole("region", { name: "Not sent yet" });
    await second.sees("From the first tab", unsent);
    await second.sees("From the second tab", unsent);

    const again = await serveRelay({ database: relay.database, port: Number(new URL(relay.url).port) });
    onTestFinished(() => void again.child.kill("SIGKILL"));
    await second.sees("Everything has been sent");
    await owner.client.sync();
    const { tasks } = await owner.client.tasks.list();
    expect(tasks.map(({ title }) => title).sort()).toEqual(["From the first tab", "From the second tab"]);
  });
});
