import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { lacksChromium } from "../../../test/support/chromium.ts";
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
});
