import { existsSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { AGENTS, describeEachAgent } from "../../../test/support/agents/index.ts";
import { lacksChromium } from "../../../test/support/chromium.ts";
import { COMPLETE, runnerComputer, until } from "../../../test/support/runner.ts";
import { addBridge, started } from "../../bridges/test/bridged.ts";
import { FakeLinear } from "../../bridges/test/services/linear.ts";
import { audit, invite, openBoard, share } from "./support.ts";

describe.skipIf(lacksChromium())("two members' boards", { timeout: 240_000 }, () => {
  describeEachAgent("a Linear issue", (agent) => {
    test("gets consent, asks for permissions, is merged, and shows in Bridges and Insight", async () => {
      const { name } = AGENTS[agent];
      const computer = await runnerComputer({ name: "Alice" });
      const { client, script, folder } = computer;
      await client.runner.configure({ agent });
      await share(computer);
      const bob = await invite(computer, "Bob");
      const linear = await started(new FakeLinear());
      await addBridge(client, linear);
      const issue = linear.add({ title: "Leave a mark", description: "Typed by someone in Linear" });
      await client.bridges.sync();
      script({ command: "touch allowed", escalate: true }, { command: "touch refused", escalate: true }, COMPLETE);
      await computer.serve();
      const [hers, his] = await Promise.all([
        openBoard({ ...computer, cwd: folder }, "overview"),
        openBoard(bob, "task/TASK-1"),
      ]);
      const [herRun, hisRun] = [hers, his].map(({ page }) => page.getByRole("complementary", { name: "Run" }));
      const waiting = hers.page.getByRole("region", { name: "Waiting for you" });
      const cannotDecide = async () => {
        await his.sees("Only Alice, whose computer this is, can decide", hisRun);
        expect(await hisRun.getByRole("button", { name: /Allow|Deny/ }).count()).toBe(0);
      };

      await his.click(/TASK-1\.1/);
      await cannotDecide();
      await waiting.getByRole("link", { name: /Leave a mark/ }).click();
      await hers.sees("This text would reach an agent on Alice-pc", herRun);
      await hers.sees("Typed by someone in Linear", herRun);
      await audit(hers, `${agent}-consent`);
      expect(computer.told()).toBe("");
      await hers.click("Allow");

      const asked = (run) => run.locator(".request", { hasText: "The agent asks for permission" });
      await hers.sees("touch allowed", asked(herRun));
      await his.sees("touch allowed", asked(hisRun));
      await cannotDecide();
      await hers.sees("Waiting on you", herRun);
      await his.sees("Waiting on Alice", hisRun);
      await hers.sees("Waiting", hers.page.getByRole("region", { name: "Linked thread" }));
      await audit(hers, `${agent}-permission`);
      await hers.click("Close the run");
      await hers.click("Open the run");
      expect(computer.told()).toContain("Typed by someone in Linear");
      expect(existsSync(computer.worktree("ENG-1", "allowed"))).toBe(false);
      await hers.click("Allow");
      await hers.sees("touch refused", asked(herRun));
      await hers.click("Deny");

      await hisRun.getByRole("link", { name: "Review the changes" }).click();
      await his.click("Approve and merge");
      await his.sees("The merge waits for Alice");
      await herRun.getByRole("link", { name: "Review the changes" }).click();
      await hers.sees("Bob approved it");
      await hers.page.setViewportSize({ width: 1280, height: 800 });
      const top = async (name) => (await hers.page.getByRole("heading", { name }).boundingBox()).y;
      expect(await top(/^Changes/)).toBeLessThan(await top("Activity"));
      await audit(hers, `${agent}-held`);
      await hers.click("Approve and merge");
      await computer.becomes("1", "done");
      expect(computer.git("show", "--name-only", "--format=", "main").trim()).toBe("allowed");

      await hers.go("project/bridges");
      await hers.click("Sync eng now");
      await until(() => issue.status === "Done");
      await hers.sees("In step");
      await audit(hers, `${agent}-bridge`);
      await his.go("automation/insight");
      await his.page.getByRole("row", { name: new RegExp(`^${name} 1 100% \\d+[sm] [1-9]`) }).waitFor();
      await audit(his, `${agent}-insight`);
    });
  });
});
