import { beforeAll, describe, expect, test } from "vitest";
import { operatedRelay, use, versionOf } from "../../../test/released/scene.ts";
import { lacksChromium } from "../../../test/support/chromium.ts";
import { BUILD_MS, buildReleased, lacksReleased } from "../../../test/support/released.ts";
import { openBoard, person } from "./support.ts";

describe.skipIf(lacksChromium() || lacksReleased)("a version 1 project on the board", () => {
  beforeAll(buildReleased, BUILD_MS);

  test("has no trash, so Delete asks and then erases", async () => {
    const alice = await person();
    await use(alice, await operatedRelay("old"));
    await alice.client.tasks.create({ title: "Doomed" });
    const { click, choose, sees, go } = await openBoard(alice, "task/TASK-1");

    await click("More");
    await choose("Delete");
    await sees("cannot be undone");
    await click("Delete");
    await sees("Deleted TASK-1.");

    await expect(alice.client.tasks.undelete("1")).rejects.toThrow("TASK-1 was deleted.");
    await go("trash");
    await sees("This project has no trash yet");
  });

  test("is upgraded by its owner, once its relay is", async () => {
    const [alice, relay] = [await person(), await operatedRelay("old")];
    await use(alice, relay);
    const { page, click, sees } = await openBoard(alice, "project/settings");
    async function upgrade() {
      await click("Upgrade");
      await page.getByRole("dialog", { name: "Upgrade the project?" }).getByRole("button", { name: "Upgrade" }).click();
    }

    await upgrade();
    await sees("That relay is too old");
    await relay.install("new");
    await upgrade();

    await sees("Version 2, the newest");
    expect(await versionOf(alice)).toBe(2);
  });
});
