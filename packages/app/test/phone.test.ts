import { describe, expect, test } from "vitest";
import { lacksChromium } from "../../../test/support/chromium.ts";
import { scriptedComputer } from "../../runner/test/scripted-computer.ts";
import { byThumb } from "../../web/test/phone.ts";
import { eventually, openApp, team } from "./support.ts";

const TOUCH = { hasTouch: true, isMobile: true };

describe.skipIf(lacksChromium())("the app under a thumb", { timeout: 240_000 }, () => {
  test("a colleague's sheets close on Back and give the focus back, and nothing says what is not so", async () => {
    const world = await team();
    const phone = byThumb(await openApp(world, TOUCH));
    const { page, tap, open, option, back, sees, check, go, button } = phone;
    const sheets = () => page.locator("dialog[open], .sidebar.open").count();
    const address = () => new URL(page.url()).hash.replace(`#/${phone.key}/`, "");

    await sees("Write one, or bring");
    await world.owner.client.tasks.create({ title: "Mend the gate", labels: ["garden"] });
    await open("Tasks");
    await tap("Label");
    await option("garden");
    await phone.press("Menu");
    await tap(/^Project:/);
    await check("projects");
    await back();
    await eventually(sheets).toBe(1);
    await back();
    await eventually(sheets).toBe(0);
    expect(address()).toBe("tasks?label=garden");
    await eventually(() => page.locator(":focus").allInnerTexts()).toEqual(["Menu"]);

    await open(/Mend the gate/);
    await tap("Run");
    await sees("No computer runs agents");
    await button("Send").waitFor({ state: "detached" });
    await check("nowhere-to-run");
    await tap("Cancel");
    // The entry that the sheet left is stepped over.
    await tap("Back");
    await eventually(address).toBe("tasks?label=garden");
    await back();
    await eventually(address).toBe("#/");

    await go("project/devices");
    await sees(/^browser$/);
    await go("project/settings");
    await tap("Archive");
    await button("Unarchive").waitFor();
    await open("Home");
    await sees("All your projects are archived");
    await check("archived");
  });

  test("a phone is told what waits for its computer's trust, is offered no retry that fails, and sees its removal", async () => {
    const computer = await scriptedComputer({ name: "Alice" });
    const { client } = computer;
    const world = await team(computer);
    await computer.serve();
    await computer.submitted("1", "echo open > gate.txt");
    const phone = byThumb(await openApp(world, { ...TOUCH, pair: true }));
    const { page, tap, open, back, sees, check, button } = phone;
    const dock = page.getByRole("complementary", { name: "Run" });

    await open("Runs");
    await phone.press(/TASK-1\.1/);
    await sees("Review the changes", dock);
    await check("finished-run");
    expect(await button("Retry").count()).toBe(0);
    await back();
    await eventually(async () => (await page.locator(":focus").allInnerTexts()).join()).toMatch(/^TASK-1\.1/);

    await tap(/TASK-1\.1/);
    await open("Review the changes");
    await sees("+open");
    await tap("Approve and merge");
    await sees("It waits for Alice, since Alice-pc does not trust this browser yet.");
    await check("untrusted");
    await client.runner.trust({ device: "Phone" });
    await sees("Merged.");

    await tap("New task");
    await client.devices.remove("Phone");
    await tap("Read the last copy");
    await sees("is read-only");
    await check("last-copy");
  });
});
