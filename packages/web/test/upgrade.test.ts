import { beforeAll, describe, expect, test } from "vitest";
import { operatedRelay, use, versionOf } from "../../../test/released/scene.ts";
import { lacksChromium } from "../../../test/support/chromium.ts";
import { BUILD_MS, buildReleased, lacksReleased } from "../../../test/support/released.ts";
import { openBoard, person } from "./support.ts";

describe.skipIf(lacksChromium() || lacksReleased)("a version 1 project on the board", () => {
  beforeAll(buildReleased, BUILD_MS);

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
