import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { describeAgent, describeEachAgent, writeFile } from "../../../test/support/agents/index.ts";
import { runnerComputer, until } from "../../../test/support/runner.ts";
import { force } from "../../../test/support/team.ts";
import { heardMark, isMisled } from "../../automation/src/consent/consent.ts";
import { newestRun } from "../../automation/src/records/run.ts";
import { projectSettings } from "../../automation/src/trust/shared-records.ts";
import { resolveTask } from "../../sdk/src/index.ts";
import { relatedTasks } from "../src/job/related-tasks.ts";
import { approvePending, automationDevice, automationTeam, consentOn, pendingFor, sendRun } from "./automation-team.ts";
import { toolComputer } from "./tool-computer.ts";

const file = (name, text) => ({ name, data: new TextEncoder().encode(text) });

/** What a new thread of a task's run is told of other tasks. */
async function backgroundOf({ client, session }, id) {
  await client.sync();
  const project = await session.project();
  const runtime = { settings: await projectSettings(project) };
  return project.read(async (view) =>
    relatedTasks(view, { runtime, run: await newestRun(view, (await resolveTask(view, id)).id) }),
  );
}

test("a run is told of its parent and dependencies, but for what would need approval", async () => {
  const { alice, bob } = await automationTeam({ alice: "owner", bob: "member" });
  await alice.client.tasks.create({ title: "The epic", description: "Never drop a table" });
  await alice.client.tasks.create({ title: "Choose a store" });
  await alice.client.tasks.activity.add("2", { message: "We chose SQLite" });
  await bob.client.tasks.activity.add("2", { message: "UNTRUSTED comment", attach: file("UNTRUSTED.txt", "x") });
  await bob.client.tasks.create({ title: "UNTRUSTED title" });
  await alice.client.tasks.create({ title: "Build it", parent: "1", dependsOn: ["2", "3"] });
  await sendRun(alice, alice, "4");

  const told = (await backgroundOf(alice, "4")).sections.join("\n");
  expect(told).toMatch(/TASK-1 \(todo\), your task's parent.*Never drop a table.*TASK-2.*We chose SQLite.*left out/s);
  expect(told).not.toContain("UNTRUSTED");
  expect(await pendingFor(alice, "4")).toEqual([]);

  await bob.client.tasks.edit("1", { description: "" });
  expect((await backgroundOf(alice, "4")).sections.join("\n")).not.toContain("The epic");
  expect(await pendingFor(alice, "4")).toEqual([]);
});

test("another task's text that a thread has heard stops its run, once its device is removed", async () => {
  const { alice } = await automationTeam({ alice: "owner" });
  const laptop = await automationDevice(alice, "laptop");
  await laptop.client.tasks.create({ title: "From the laptop" });
  await alice.client.tasks.create({ title: "Build it", dependsOn: ["1"] });
  await sendRun(alice, alice, "2");
  const heard = (await backgroundOf(alice, "2")).pieces.map(heardMark);
  const project = await alice.session.project();
  const run = await project.read(async (view) => newestRun(view, (await resolveTask(view, "2")).id));
  const value = { computer: run.computer, trigger: "sent", heard };
  await force(alice, [{ type: "record", kind: "run", id: run.id, value }]);
  expect(isMisled(await consentOn(alice, "2"), new Set(heard))).toBe(false);

  await alice.client.devices.remove("laptop");
  expect(isMisled(await consentOn(alice, "2"), new Set(heard))).toBe(true);
  expect(await pendingFor(alice, "2")).toEqual(["From the laptop"]);
});

test("another member's file is allowed only with its comment", async () => {
  const { alice, bob } = await automationTeam({ alice: "owner", bob: "member" });
  await alice.client.tasks.create({ title: "Build it" });
  await sendRun(alice, alice, "1");
  await bob.client.tasks.activity.add("1", { message: "Like this", attach: file("mock.txt", "x") });
  await alice.client.sync();
  const files = async () => (await consentOn(alice, "1")).allowed.flatMap(({ files = [] }) => files);
  expect(await files()).toEqual([]);
  await approvePending(alice, alice, "1");
  expect(await files()).toMatchObject([{ attachment: { name: "mock.txt" } }]);
});

describeEachAgent("an agent at work", (agent) => {
  test("reads attached files, edits without a question, and records what it finds as a task of its own", async () => {
    const computer = await runnerComputer();
    const { client } = computer;
    computer.commit("notes.txt", "old\n");
    await client.runner.configure({ agent });
    await client.tasks.create({ title: "The epic" });
    await client.tasks.activity.add("1", { message: "Use the brand's colours", attach: file("brand.txt", "TEAL\n") });
    await client.tasks.create({ title: "The page", parent: "1" });
    await client.tasks.activity.add("2", { message: "Like this", attach: file("mock $up.txt", "TWO COLUMNS\n") });
    let paths = [];
    computer.script(
      ({ raw }) => {
        paths = raw.match(/\/[^\s"\\]+\/\d-(mock__up|brand)\.txt/g);
        return { command: `cat ${paths.join(" ")} >> notes.txt` };
      },
      { command: "mkdir -p build/deep; touch build/deep/a" },
      { command: "rm -rf build ../../notes.txt" },
      {
        command:
          'for file in *.txt; do sed -i.old s/old/new/ "$file"; rm "$file.old"; done; eval "echo out >> ../../notes.txt"',
      },
      { command: 'echo "$(echo end)" >> notes.txt; echo out >> ../../notes.txt' },
      { server: "openmates", tool: "create_task", input: { title: "The footer is broken" } },
      { server: "openmates", tool: "create_task", input: { title: "A part", parent: "2" } },
    );
    expect((await client.tasks.run("2")).run.state).toBe("succeeded");

    expect(computer.told()).toContain("Use the brand's colours");
    expect(readFileSync(computer.worktree("TASK-2", "notes.txt"), "utf8")).toBe("new\nTWO COLUMNS\nTEAL\nend\n");
    expect(readFileSync(join(computer.folder, "notes.txt"), "utf8")).toBe("old\n");
    expect(existsSync(computer.worktree("TASK-2", "build"))).toBe(false);
    expect(paths.filter(existsSync)).toEqual([]);
    const { task_id } = await client.tasks.show("2");
    expect(await client.tasks.show("3")).toMatchObject({ parent_id: null, discovered_from: task_id });
    expect(await client.tasks.show("4")).toMatchObject({ parent_id: task_id, discovered_from: null });
  });
});

describeAgent("claude_code", "a command that the user's settings exclude from the sandbox", () => {
  test("does not run outside it unasked", async () => {
    const computer = await runnerComputer();
    const { client, env, root } = computer;
    writeFile(
      join(env.CLAUDE_CONFIG_DIR, "settings.json"),
      JSON.stringify({ sandbox: { excludedCommands: ["touch *", "touch:*"] } }),
    );
    await client.runner.configure({ agent: "claude_code" });
    await client.tasks.create({ title: "Touch" });
    computer.script({ command: `touch ${join(root, "outside")}` });
    expect((await client.tasks.run("1")).run.state).toBe("succeeded");
    expect(computer.model.requests.at(-1).toolResults.join()).toMatch(/Ask to run it outside|Read-only file system/);
    expect(existsSync(join(root, "outside"))).toBe(false);
  });
});

test("steering that comes during the check is acted on before the hand-in", async () => {
  const computer = await toolComputer();
  const { client, folder } = computer;
  await client.runner.configure({ check: `until [ -e ${folder}/go ]; do sleep 0.05; done` });
  await computer.serve();
  await client.tasks.create({ title: "[write first]" });
  await client.tasks.run("1");
  await until(async () => (await client.runs.logs("1")).text.includes("Checking"));
  await client.runs.steer("1", "[write second]");
  writeFileSync(join(folder, "go"), "");
  await computer.reaches("1", "succeeded");
  expect((await client.tasks.review("1")).diff.files.map(({ path }) => path)).toEqual(["first", "second"]);
});

test("attached files do not outlast a runner that is killed", async () => {
  const { client, env, starts, startCli } = await toolComputer();
  await client.tasks.create({ title: "[hold]" });
  await client.tasks.activity.add("1", { message: "Like this", attach: file("mock.txt", "x") });
  const running = startCli("tasks", "run", "1");
  await until(() => starts().length === 1);
  const copies = () => readdirSync(join(env.HOME, ".cache", "openmates"), { recursive: true });
  expect(copies().join()).toContain("1-mock.txt");
  running.child.kill("SIGKILL");
  await until(() => readdirSync(join(env.HOME, ".cache", "openmates")).length === 0);
});

test("several tasks are sent at once, or none is", async () => {
  const { client, cli, startCli } = await toolComputer();
  for (const title of ["[write a]", "[fail]", "[write c]", "Closed"]) await client.tasks.create({ title });
  await client.tasks.done("4");
  await expect(client.tasks.run(["1", "4"])).rejects.toMatchObject({ code: "INVALID_STATE" });
  expect((await client.runs.list()).runs).toEqual([]);

  const { status, stdout } = await startCli("tasks", "run", "1", "2", "3", "TASK-1", "--json").done;
  expect(JSON.parse(stdout).map(({ run }) => run.state)).toEqual(["succeeded", "failed", "succeeded"]);
  expect(status).toBe(1);
  expect(JSON.parse(await cli("tasks", "run", "2", "--detach", "--json")).run.short_id).toBe("TASK-2.2");
});

test("a failed set-up is the runner's comment, which holds up no later run", async () => {
  const computer = await toolComputer();
  const { client } = computer;
  await client.runner.configure({ setup: "echo no such package; false" });
  await client.tasks.create({ title: "[write a]" });
  expect((await client.tasks.run("1")).run.state).toBe("failed");
  const comments = (await client.tasks.activity.list("1")).entries.filter(({ message }) => message);
  expect(comments).toMatchObject([{ actor_identity: null, message: expect.stringContaining("no such package") }]);
  expect((await client.tasks.brief("1")).brief).toContain("the runner, for the user");

  await client.runner.configure({ setup: "true" });
  expect((await client.tasks.run("1")).run.state).toBe("succeeded");
});
