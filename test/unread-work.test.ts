import { expect, test } from "vitest";
import { eventually, invite, openBoard, share } from "../packages/web/test/support.ts";
import { runInTerminal } from "./support/agents/terminal.ts";
import { lacksChromium } from "./support/chromium.ts";
import { PROGRAM } from "./support/cli.ts";
import { runnerComputer } from "./support/runner.ts";

/** A computer whose agent adds a line to a file. */
async function scriptedComputer(options) {
  const computer = await runnerComputer(options);
  const command = ["/bin/sh", "-c", "echo more >> work.txt; echo TASK_COMPLETE"];
  await computer.client.agents.configure("command", { command });
  await computer.client.runner.configure({ agent: "command" });
  return computer;
}

test("the question that publish asks in a terminal does not count as reading new work", async () => {
  const { client, env, folder } = await scriptedComputer({ remote: true });
  await client.tasks.create({ title: "Work" });
  await client.tasks.run("1");
  await client.tasks.review("1");
  await client.tasks.reject("1", { message: "More." });
  await client.tasks.run("1");

  const terminal = runInTerminal(process.execPath, [PROGRAM, "tasks", "publish", "1"], { env, cwd: folder });
  await terminal.waitFor("Push it before it is approved?");
  terminal.type("y\r");

  expect(await terminal.exited).toBe(1);
  await expect(client.tasks.approve("1")).rejects.toMatchObject({ code: "VERSION_CONFLICT" });
});

test.skipIf(lacksChromium())("the board does not call a task unattended while its run waits to be read", async () => {
  const computer = await scriptedComputer({ name: "Alice" });
  await share(computer);
  const bob = await invite(computer, "Bob");
  await bob.client.tasks.create({ title: "Sent" });
  await bob.client.tasks.create({ title: "Left" });
  await computer.serve();
  await bob.client.tasks.run("1", { on: "Alice-pc", detach: true });
  await computer.reaches("1", "needs_approval");

  const { page } = await openBoard(bob);
  const titles = page.getByRole("region", { name: "Nobody will pick these up" }).locator("strong");
  await eventually(() => titles.allTextContents()).toEqual(["Left"]);
});
