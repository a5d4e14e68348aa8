import { describe, expect, test } from "vitest";
import { lacksChromium } from "../../../test/support/chromium.ts";
import { audit, eventually, invite, openBoard, person, share } from "./support.ts";

describe.skipIf(lacksChromium())("the board", () => {
  test("notifies of news, marks what is opened, completes names, has a feed and admits a newcomer", async () => {
    const alice = await person();
    await share(alice);
    const bob = await invite(alice, "Bob");
    await alice.client.tasks.create({ title: "Own" });
    const board = await openBoard(alice);
    const { page, click, sees, choose, go } = board;
    await page.evaluate(() => {
      window.told = [];
      window.Notification = class {
        static requestPermission = async () => "granted";
        constructor(title, { body }) {
          window.told.push(`${title}: ${body}`);
        }
      };
    });
    await click("Turn desktop notifications on");
    await board.button("Turn desktop notifications off").waitFor();
    await sees("Nothing is waiting for you");

    await bob.client.tasks.create({ title: "Urgent", assign: "Alice" });
    await eventually(() => page.evaluate(() => window.told)).toEqual(["Urgent: Assigned to you · Bob"]);
    await bob.client.tasks.create({ title: "Later", assign: "Alice" });
    await click("Snooze Later");
    await audit(board, "inbox");
    await choose("tomorrow 9am");
    await page.getByRole("link", { name: /Urgent.*Assigned to you/ }).click();
    await board.button("Unfollow").waitFor();
    await eventually(async () => (await alice.client.inbox()).items).toEqual([]);

    await page.getByLabel("Comment", { exact: true }).pressSequentially("Done, @b");
    await page.getByRole("option", { name: "@Bob" }).waitFor();
    await page.keyboard.press("Enter");
    await page.keyboard.type("look");
    await click("Comment");
    await eventually(async () => (await bob.client.inbox()).items).toMatchObject([
      { kind: "mention", detail: "Done, @Bob look" },
    ]);

    await go("feed");
    await sees("commented: Done, @Bob look");
    const carol = await person("Carol");
    await carol.client.projects.join((await alice.client.projects.invite()).code);
    await sees("asks to join default as member.");
    await audit(board, "feed");
    await click("Admit Carol");
    await board.button("Admit Carol").waitFor({ state: "detached" });
    expect((await bob.client.projects.members()).members.map(({ name }) => name)).toContain("Carol");
  });
});
