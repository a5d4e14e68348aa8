import { createHmac } from "node:crypto";
import { describe, expect, onTestFinished, test } from "vitest";
import { heldReply, startModelServer } from "../../../test/support/agents/index.ts";
import { lacksChromium } from "../../../test/support/chromium.ts";
import { scriptedComputer } from "../../runner/test/scripted-computer.ts";
import { audit, eventually, invite, openBoard, person, share } from "./support.ts";

const region = ({ page }, name) => page.getByRole("region", { name, exact: true });

describe.skipIf(lacksChromium())("the board says only what is so", { timeout: 120_000 }, () => {
  test("of a run whose runner was killed, of one that was sent back, and of one that was erased", async () => {
    const computer = await scriptedComputer({ remote: false });
    const { client, folder } = computer;
    computer.does("1", "sleep 60");
    const { schedule } = await client.schedules.create({ title: "The slow one", every: "weekly", model: "any" });
    await client.schedules.run(schedule.schedule_id);
    const runner = computer.startCli("runner", "start");
    const board = await openBoard({ ...computer, cwd: folder }, "task/TASK-1");
    const { sees, go, click, page } = board;
    await sees(/^Running$/, region(board, "Runs"));
    runner.child.kill("SIGKILL");
    await sees("Interrupted", region(board, "Runs"));
    expect((await client.runs.list({ state: "running" })).runs).toEqual([]);
    expect(await computer.cli("runs", "show", "1")).toMatch(/TASK-1\.1 +interrupted[\s\S]*runner start/);
    await go("tasks");
    await sees("Interrupted", board.card("The slow one"));
    await go("overview");
    await sees("It goes on once a runner is up on Tester-pc", region(board, "Waiting for you"));
    await eventually(() => region(board, "Running now").getByRole("listitem").count()).toBe(0);
    await audit(board, "interrupted");
    await go("runs?state=running");
    await sees("No runs match");
    await click(/^State/);
    await board.choose("Interrupted");
    await sees("The slow one");
    await go("automation");
    await click(/^The slow one/);
    await sees("Interrupted", page.getByRole("list", { name: "History" }));
    expect(await computer.cli("schedules", "history", schedule.schedule_id)).toContain("interrupted");

    await computer.submitted("2", "echo more >> notes");
    await go("task/TASK-2");
    await click(/TASK-2\.1/);
    const dock = page.getByRole("complementary", { name: "Run" });
    await sees("Succeeded", dock);
    await client.tasks.reject("2", { message: "Again" });
    await sees("TASK-2.2", dock);
    await go("review/TASK-2");
    await sees("Activity");
    expect(await page.getByText("No code came with this work").count()).toBe(0);
    await client.tasks.run("2");
    await client.tasks.review("2");
    await client.tasks.approve("2");
    await client.runs.clear({ confirm: true });
    await go("review/TASK-2");
    await sees("Its run has been erased");
  });

  test("of a runner that was up when the project moved to a relay, and then stopped", async () => {
    const computer = await scriptedComputer({ remote: false });
    const { client, folder } = computer;
    const stop = await computer.serve();
    await share(computer);
    expect(await computer.cli("runner", "status")).not.toContain("offline");
    computer.does("1", "sleep 60");
    await client.tasks.create({ title: "The slow one" });
    await client.tasks.run("1", { detach: true });
    const board = await openBoard({ ...computer, cwd: folder }, "tasks");
    await board.sees("Working", board.card("The slow one"));
    await stop();
    await board.sees("Interrupted", board.card("The slow one"));
  });

  test("of OpenMates's work, and of lists that are cut short", async () => {
    const alice = await person();
    const { tasks, assistant, projects } = alice.client;
    const model = await startModelServer();
    onTestFinished(() => model.close());
    await assistant.configure({ url: model.url, model: "scripted" });
    await tasks.create({ title: "Draft", assign: "openmates" });
    await tasks.create({ title: "Broken", assign: "openmates" });
    await tasks.edit("2", { status: "failed" });
    model.script({ tool: "block_task", input: { reasonText: "For whom?" } });
    await tasks.start("1");
    const { project_id: project } = await projects.create("Garden");
    for (let bed = 1; bed <= 7; bed++) await tasks.create({ title: `Weed bed ${bed}`, project });
    const board = await openBoard(alice);
    const { sees, click, page, go } = board;
    await sees("OpenMates could not finish it", region(board, "Waiting for you"));
    await click("2 more in Garden");
    await eventually(() => region(board, "Nobody will pick these up").getByText("Garden").count()).toBe(7);

    await page.getByRole("link", { name: /For whom\?/ }).click();
    model.script({ tool: "block_task", input: { reasonText: "How long?" } });
    model.fallback = { text: "A draft." };
    await click("Answer");
    await page.getByLabel("Your answer").fill("For customers");
    await click("Answer and go on");
    await sees(/OpenMates waits for you\. How long\?/);
    await page.getByRole("textbox", { name: "Comment" }).fill("One page");
    await click("Comment");
    await page.getByRole("link", { name: "Review" }).click();
    expect(model.requests.at(-1).raw).toContain("For customers");
    await click("Reject");
    await page.getByLabel("What must change?").fill("Shorter");
    await click("Send back");
    await eventually(() => model.requests.at(-1).raw).toContain("Shorter");
    await eventually(() => tasks.show("1")).toMatchObject({ status: "awaiting_approval" });

    await tasks.reject("1", { message: "From a terminal" });
    await go("overview");
    await sees("waits to be started", region(board, "Waiting for you"));
    await eventually(() => region(board, "Running now").getByRole("listitem").count()).toBe(0);

    const held = heldReply();
    model.script(held.step);
    await go("task/TASK-1");
    await click("Start");
    await held.reached;
    const other = await openBoard(alice, "tasks");
    await other.sees("Working", other.card("Draft"));
    await other.card("Draft").dragTo(other.lane("todo"));
    await other.sees("OpenMates is working on TASK-1");
    await other.click("Cancel");
    board.server.child.kill("SIGKILL");
    await other.sees("Not running", other.card("Draft"));
    await other.card("Draft").click();
    await other.click("Start");
    await eventually(() => tasks.show("1")).toMatchObject({ status: "awaiting_approval" });
  });

  test("of webhooks with no runner, of a frozen relay, and of a board that has stopped", async () => {
    const alice = await person();
    const relay = await share(alice);
    const { schedules, tasks } = alice.client;
    const deliver = async ({ webhook: { url, secret } }, body) => {
      const headers = { "x-hub-signature-256": `sha256=${createHmac("sha256", secret).update(body).digest("hex")}` };
      expect((await fetch(url, { method: "POST", body, headers })).status).toBe(202);
    };
    await deliver(await schedules.create({ title: "For an agent", webhook: true, agent: "codex" }), "one");
    const forPeople = await schedules.create({ title: "For people", webhook: true });
    await deliver(forPeople, "two");
    await eventually(async () => (await tasks.list()).tasks.map(({ title }) => title)).toEqual(["For people"]);
    const board = await openBoard(alice, "automation");
    const { sees, click, page } = board;
    await deliver(forPeople, "three");
    await click(/^For an agent.*1 delivery waiting/);
    await sees("Received by Alice. A delivery becomes a task while a receiver's runner is up.");
    await click("Close");
    await page.getByRole("link", { name: "Tasks", exact: true }).click();
    await eventually(board.titles).toEqual(["For people", "For people"]);

    const sidebar = page.getByRole("navigation", { name: "Main" });
    await sees("Encrypted, synced", sidebar);
    relay.child.kill("SIGSTOP");
    await click("New task");
    await page.keyboard.type("Written meanwhile");
    await click("Create task");
    await sees("Relay is slow", sidebar);
    await sees(/The relay is slow to answer\. 1 change queued.*Waiting for/);
    await audit(board, "slow-relay");
    relay.child.kill("SIGCONT");
    await sees("Encrypted, synced", sidebar);
    await sidebar.getByRole("link", { name: "Encrypted, synced" }).click();
    await sees("Encrypted, synced", region(board, "Sync"));
    await board.server.stop();
    await sees("Disconnected", region(board, "Sync"));
    await sees("Disconnected", sidebar);
  });

  test("of a request to join, and of a member who was removed", async () => {
    const [alice, bob] = [await person(), await person("Bob")];
    await alice.client.projects.settings({ name: "Shop" });
    await share(alice);
    const { code } = await alice.client.projects.invite();
    const board = await openBoard(bob, "tasks");
    await board.page.clock.install();
    await board.click(/^Project: /);
    await board.choose("Join");
    await board.page.getByLabel("Invitation code").fill(code);
    await board.click("Join");
    await board.button("Done").waitFor();
    await board.page.clock.runFor(6000);
    await board.click("Done");
    await alice.client.projects.members();
    await board.sees("You have joined Shop");
    await board.click(/^Project: /);
    await board.choose("Shop");
    await alice.client.projects.remove("Bob");
    await board.sees("You are no longer a member of this project");
    expect(await board.page.getByText("not syncing").count()).toBe(0);
    await eventually(() => board.page.getByRole("alert").allInnerTexts()).toEqual([]);
  });

  test("of a member who leaves, whose chats go", async () => {
    const alice = await person();
    await share(alice);
    const bob = await invite(alice, "Bob");
    const { tasks, chats, projects } = bob.client;
    const { project_id: project } = await projects.create("Own");
    for (const where of [{}, { project }]) {
      await tasks.create({ title: "Private thought", ...where });
      await chats.send("Private thought", { task: "1", assistant: "codex", ...where });
    }
    const board = await openBoard(bob, "project/members");
    await board.click("Leave");
    await board.sees("Your chats about it are erased");
    await board.click("Leave");
    await board.sees("You are no longer a member of this project");
    await eventually(async () => (await chats.list()).chats).toEqual([]);
    expect((await chats.list({ project })).chats).toHaveLength(1);
    await eventually(() => board.page.getByRole("alert").allInnerTexts()).toEqual([]);
  });

  test("of an invited member's devices, and of one that was removed", async () => {
    const [alice, laptop] = [await person(), await person("Bob")];
    await share(alice);
    await alice.client.tasks.create({ title: "Shared" });
    const bob = await invite(alice, "Bob");
    const his = await openBoard(bob, "project/devices");
    await his.click("Add a device");
    await his.sees("so do the projects that you start later");
    await his.click("Put it there");
    const command = await his.page.locator("dialog pre.code").innerText();
    await laptop.client.login(command.split(" ").at(-1), { name: "laptop", wait: true });
    const board = await openBoard(laptop, "project/devices");
    await board.button("Add a device").waitFor();
    await bob.client.devices.remove("laptop");
    await board.sees("This device was removed from its account");
    await board.sees("This computer is no longer one of them");
    await eventually(() => board.page.getByRole("button", { name: /^(New task|Add a device|Remove)/ }).count()).toBe(0);
    await eventually(() => board.page.getByRole("alert").allInnerTexts()).toEqual([]);
    await audit(board, "shut-out");
  });
});
