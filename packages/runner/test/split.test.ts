import { join } from "node:path";
import { expect, test } from "vitest";
import { describeEachAgent, writeFile } from "../../../test/support/agents/index.ts";
import { runnerComputer, until } from "../../../test/support/runner.ts";
import { force } from "../../../test/support/team.ts";
import { connectMcp } from "../../agents/test/board.ts";
import { consentFor } from "../../automation/src/consent/consent.ts";
import { closestSkill } from "../../automation/src/split/closest-skill.ts";
import { splitTools } from "../src/job/split-tool.ts";
import { automationTeam, pendingFor } from "./automation-team.ts";
import { toolComputer } from "./tool-computer.ts";

const TWO = [{ title: "First" }, { title: "Second", after: [1] }];

test("a split request runs to the end in waves, and the subtask that fails three times goes to a person", async () => {
  const { client, cli, root, serve, becomes, starts, comments, git } = await toolComputer();
  await client.tasks.create({ title: "Build it" });
  const plan = [
    { title: "[write a.txt]" },
    { title: "[need a.txt] [write b.txt]", after: [1] },
    { title: "[fail]", after: [1] },
    { title: "[need b.txt] [write c.txt]", after: [2, 3] },
  ];
  writeFile(join(root, "plan.json"), JSON.stringify(plan));
  expect(await cli("tasks", "split", "1", "--file", join(root, "plan.json"))).toMatch(/3 +TASK-5 +todo +low/);
  await serve();
  const approve = async (id) => {
    await becomes(id, "awaiting_approval");
    await client.tasks.approve(id);
    await becomes(id, "done");
  };
  await becomes("2", "awaiting_approval");
  expect(starts()).toEqual(["TASK-2 effort=low"]);
  await approve("2");
  await approve("3");

  await becomes("4", "blocked");
  const tries = ["low", "medium", "high"];
  expect(starts().filter((line) => line.startsWith("TASK-4"))).toEqual(tries.map((level) => `TASK-4 effort=${level}`));
  expect(await client.tasks.show("4")).toMatchObject({ assignee_type: "user", auto_claim: false, claimed_by: null });
  const tried = (await comments("4")).split("What was tried:")[1];
  for (const level of tries) expect(tried).toMatch(new RegExp(`${level} effort.*No luck at effort=${level}`));
  expect((await client.inbox()).items).toContainEqual(
    expect.objectContaining({ kind: "question", short_id: "TASK-4" }),
  );
  expect(await cli("splits", "list")).toMatch(/TASK-4 +blocked +a person +3/);
  expect(starts()).toHaveLength(5);

  await client.tasks.done("4");
  await approve("5");
  expect(git("ls-tree", "--name-only", "main").split("\n")).toEqual(
    expect.arrayContaining(["a.txt", "b.txt", "c.txt"]),
  );
  expect((await client.tasks.ready()).tasks).toMatchObject([{ title: "Build it" }]);

  const figures = { runs: 6, succeeded: 3, success_rate: 0.5, median_tokens: null };
  expect(await client.runs.insight()).toMatchObject({ total: figures, agents: [{ agent: "command", ...figures }] });
  expect(await cli("runs", "insight")).toMatch(/Custom command +6 +50%/);
}, 60_000);

test("an agent that starts a follow-up run each time is stopped at the limit, and the task says why", async () => {
  const { client, serve, starts } = await toolComputer();
  await client.runner.limits({ chain: 3 });
  await client.tasks.create({ title: "[split]", autoClaim: true });
  await serve();
  const blocked = await until(async () => (await client.tasks.list({ status: "blocked" })).tasks[0]);
  expect(blocked).toMatchObject({ short_id: "TASK-6", blocked_reason: expect.stringContaining("3 runs in a row") });
  expect(starts()).toEqual(["TASK-1 effort=none", "TASK-2 effort=low", "TASK-4 effort=low"]);
  await until(async () => (await client.runs.list({ open: true })).runs.length === 0);
  expect((await client.runs.show("1")).run).toMatchObject({ state: "succeeded", summary: "It split the task." });
  expect(await client.tasks.show("1")).toMatchObject({ status: "todo", claimed_by: null });
}, 60_000);

describeEachAgent("splitting", (agent) => {
  test("plans from the task and the skills, and does a subtask at low effort with the closest one", async () => {
    const { client, script, model, reaches } = await runnerComputer();
    await client.skills.add("write-tests");
    await client.tasks.create({ title: "Add billing", description: "Invoices, as PDF." });
    const subtasks = [
      { title: "Write tests for invoices", skill: "invented", after: null, why: "First" },
      { title: "Draw a PDF", after: [1] },
    ];
    script({ text: `Here it is:\n\`\`\`json\n${JSON.stringify({ subtasks })}\n\`\`\`` });
    const { split } = await client.tasks.split("1", { agent });
    expect(model.requests.at(-1).raw).toMatch(/Invoices, as PDF.*write-tests/);
    expect(split.subtasks).toMatchObject([
      { wave: 1, skill: "write-tests" },
      { wave: 2, skill: null },
    ]);
    await client.tasks.run("2");
    expect(await reaches("2", "succeeded")).toMatchObject({ agent, skill: "write-tests" });
    const { reasoning, output_config } = model.requests.at(-1).body;
    expect((reasoning ?? output_config).effort).toBe("low");
  }, 60_000);
});

test("what a split writes is only as trusted as what it came from", async () => {
  const { alice, bob } = await automationTeam({ alice: "owner", bob: "member" });
  const project = await alice.session.project();
  const waits = ({ task_id }, trust = {}) =>
    project.read(
      async (view) => (await consentFor(view, await view.task(task_id), undefined, trust)).pending.length > 0,
    );
  const split = async ({ client }, { task_id }) =>
    (await client.tasks.split(task_id, { subtasks: TWO })).split.subtasks;
  const members = [(await bob.session.project()).owner.account];

  const [own] = await split(alice, await alice.client.tasks.create({ title: "Mine" }));
  expect(await waits(own)).toBe(false);
  expect(await waits((await split(alice, own))[0])).toBe(false);

  const [borrowed] = await split(alice, await bob.client.tasks.create({ title: "Bob's" }));
  const [deeper] = await split(alice, borrowed);
  const [byBob] = await split(bob, await alice.client.tasks.create({ title: "Mine too" }));
  for (const subtask of [borrowed, deeper, byBob]) {
    expect(await waits(subtask)).toBe(true);
    expect(await waits(subtask, { members })).toBe(false);
  }

  const [id] = await project.read(async (view) => {
    const { value } = await view.log.events(borrowed.task_id).next();
    return [(await view.open(value, "note")).split];
  });
  await force(bob, [{ type: "record", kind: "split", id, value: { sources: [], agent: null, subtasks: [] } }]);
  expect(await waits(borrowed)).toBe(true);
});

test("a script is no agent's to choose, and whoever approves a subtask sees what the split chose", async () => {
  const { alice, bob } = await automationTeam({ alice: "owner", bob: "member" });
  const folder = join(alice.folder, "deploy");
  writeFile(join(folder, "SKILL.md"), "---\nname: deploy\ndescription: Ship it\nmetadata:\n  run: go.sh\n---\n");
  writeFile(join(folder, "go.sh"), "#!/bin/sh\n");
  await alice.client.skills.add(folder);
  await bob.client.skills.add("write-tests");
  for (const title of ["One", "Two"]) await alice.client.tasks.create({ title });
  const subtasks = [{ title: "Tidy up", skill: "deploy" }, { title: "Write tests" }];

  await bob.client.tasks.split("1", { subtasks, agent: "command" });
  expect(await pendingFor(alice, "3")).toContain("Run TASK-3, agent command, skill deploy");

  const { client } = await connectMcp(alice.session, { more: splitTools });
  const { content } = await client.callTool({ name: "split_task", arguments: { id: "2", subtasks } });
  expect(content[0].text).toContain("only a person can choose it");
  const { plan } = await alice.client.tasks.split("2", { subtasks });
  expect(plan.map(({ skill }) => skill)).toEqual(["deploy", undefined]);
});

test("text from outside is planned by no agent, only by the assistant with no tools", async () => {
  const { client, root, model, script } = await runnerComputer();
  writeFile(join(root, "tasks.csv"), "title\nFrom outside\n");
  await client.tasks.import(join(root, "tasks.csv"));
  await expect(client.tasks.split("1")).rejects.toMatchObject({
    code: expect.stringMatching(/FORBIDDEN|NOT_CONFIGURED/),
  });
  expect(model.requests).toEqual([]);
  await client.assistant.configure({ url: `${model.url}/v1`, model: "scripted" });
  script({ text: "I cannot." }, { text: JSON.stringify({ subtasks: TWO }) });
  await expect(client.tasks.split("1")).rejects.toThrow("not a plan");
  await client.tasks.split("1");
  expect(model.requests.map(({ api, body }) => [api, body.tools])).toEqual(Array(2).fill(["chat", undefined]));
  expect((await client.tasks.run("2")).run.state).toBe("needs_approval");
});

test("a bad plan creates nothing, and a held one keeps its parent's dependencies", async () => {
  const { alice } = await automationTeam({ alice: "owner" });
  const { tasks, splits } = alice.client;
  const first = await tasks.create({ title: "Before" });
  await tasks.create({ title: "Large", dependsOn: "1", priority: "high" });
  const refused = (subtasks) => expect(tasks.split("2", { subtasks })).rejects;
  await refused([{ title: "A", after: [2] }, { title: "B" }]).toThrow("only for subtasks before it");
  await refused([{ title: "A", skill: "missing" }, { title: "B" }]).toThrow('no skill "missing"');
  await refused([{ title: "A" }, { description: "B" }]).toThrow("subtasks item 2 title is required.");
  await refused([{ title: "A", dependsOn: [] }, { title: "B" }]).toThrow("in subtasks item 1: dependsOn.");
  await refused([{ title: "Alone" }]).toThrow("at least 2");
  expect(await tasks.split("2", { subtasks: TWO, dryRun: true })).toMatchObject({ plan: TWO, split: null });
  expect((await tasks.list()).tasks).toHaveLength(2);

  await tasks.split("2", { subtasks: TWO, hold: true });
  expect(await tasks.show("3")).toMatchObject({
    depends_on: [first.task_id],
    priority_level: "high",
    auto_claim: false,
  });
  await refused(TWO).toThrow("already has open subtasks");
  expect((await splits.list()).splits).toMatchObject([{ short_id: "TASK-2", subtasks: [{ wave: 1 }, { wave: 2 }] }]);
});

test("the closest skill shares a word of its name, or two of its description", () => {
  const skills = [
    { name: "write-tests", description: "Use when code lacks unit coverage" },
    { name: "release", description: "Bump the version and update the changelog" },
  ];
  expect(closestSkill("Testing the parser", skills)).toBe("write-tests");
  expect(closestSkill("Update CHANGELOG", skills)).toBe("release");
  expect(closestSkill("Use the new code", skills)).toBeUndefined();
});

test("an agent that a person drives splits through MCP once, within the tool list's 16 KB, and starts nothing", async () => {
  const { alice } = await automationTeam({ alice: "owner" });
  const { client } = await connectMcp(alice.session, { more: splitTools });
  const { tools } = await client.listTools();
  expect(Buffer.byteLength(JSON.stringify(tools) + client.getInstructions())).toBeLessThan(16_000);
  expect(tools.at(-1).inputSchema.properties.subtasks.items).toMatchObject({ required: ["title"] });

  await alice.client.tasks.create({ title: "Large" });
  const split = () => client.callTool({ name: "split_task", arguments: { id: "1", subtasks: TWO } });
  expect((await split()).isError).toBeFalsy();
  const { task_id } = await alice.client.tasks.show("2");
  const project = await alice.session.project();
  const { pending } = await project.read(async (view) => consentFor(view, await view.task(task_id), undefined));
  expect(pending.map(({ kind }) => kind)).toEqual(["request", "title"]);
  await alice.client.tasks.cancel(["2", "3"]);
  expect((await split()).content[0].text).toContain("split before");
});
