import { describe, expect, test } from "vitest";
import { lacksChromium } from "../../../test/support/chromium.ts";
import { fillSample } from "./sample.ts";
import { audit, eventually, invite, openBoard, person, share } from "./support.ts";

describe.skipIf(lacksChromium())("the board's screens", { timeout: 180_000 }, () => {
  test("show a working project, with no serious accessibility fault in either theme", async () => {
    const alice = await person();
    await fillSample(alice);
    await share(alice);
    await invite(alice, "Bob");
    await alice.client.tasks.edit(["3", "11", "16"], { assign: "Bob" });
    await alice.client.projects.create("Mobile app");
    await alice.client.tasks.create({
      project: "Mobile app",
      title: "Crash when a receipt has no items",
      status: "awaiting_approval",
    });
    const board = await openBoard(alice);
    const { page, sees } = board;

    await sees("Crash when a receipt has no items");
    await sees("Which night suits ten minutes of downtime?");
    await page.getByRole("img", { name: /^56 tasks finished in 28 days/ }).waitFor();
    await eventually(() => page.title()).toBe("(5) OpenMates");
    await audit(board, "home");

    const visit = async (link, text, name) => {
      await page.getByRole("link", { name: link }).first().click();
      await sees(text);
      await audit(board, name);
    };
    await visit("Overview", "Ready to start, and assigned to nobody.", "overview");
    await visit(/^Tasks$/, "Speed up the order history query", "board");
    // The README's picture.
    await page.setViewportSize({ width: 1720, height: 860 });
    await audit(board, "wide");
    await page.setViewportSize({ width: 1440, height: 900 });
    await visit("List", "18 tasks", "list");
    await visit("Waves", "Wave 4", "waves");
    expect(await page.locator(".edges .needs").count()).toBe(6);
    await visit(/Move checkout to hosted/, "rate-limits.csv", "task");
    await visit("History", "Version 2", "history");
    await page.keyboard.press("Control+k");
    await audit(board, "palette");
    await page.keyboard.press("Escape");
    await board.click("New task");
    await audit(board, "new-task");
    await page.keyboard.press("Escape");
    await visit("Chat", "What needs doing?", "chat");
    await visit("Project", "Bob", "members");
    await visit("Devices", "This computer", "devices");
    await visit("Memory", "minor units", "memory");
    await visit("Health", "Last verified head", "health");
    await visit("Settings", "Review agents' work", "settings");
    await visit("Runs", "No runs yet", "no-runs");
    await page.keyboard.press("?");
    await audit(board, "shortcuts");
    await page.keyboard.press("Escape");

    await page.setViewportSize({ width: 390, height: 800 });
    for (const [screen, text] of [
      ["tasks", "Renew the wildcard"],
      ["task/TASK-1", "rate-limits.csv"],
    ]) {
      await board.go(screen);
      await sees(text);
      await audit(board, `narrow-${screen.slice(0, 5).replace("/", "")}`);
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
    }
    await board.click("Menu");
    await page.getByRole("link", { name: "Home" }).click();
    await sees("Waiting for you");
  });
});
