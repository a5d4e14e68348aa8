import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { describeAgent, describeEachAgent, writeFile } from "../../../test/support/agents/index.ts";
import { COMPLETE, runnerComputer, until } from "../../../test/support/runner.ts";
import { openClient } from "../../host/src/index.ts";

async function addSkill({ root, client }, name, files) {
  for (const [path, text] of Object.entries(files)) writeFile(join(root, "skills", name, path), text);
  return (await client.skills.add(join(root, "skills", name))).skill;
}

const instructions = (name, body, more = "") => ({
  "SKILL.md": `---\nname: ${name}\ndescription: About ${name}\n${more}---\n${body}\n`,
});
const scripted = (name, lines) => ({
  ...instructions(name, "", "metadata:\n  run: go.sh\n"),
  "go.sh": `#!/bin/sh\n${lines}\n`,
});

describeEachAgent("a scheduled run", (agent) => {
  test("gets the memory and its skill, and neither an unapproved skill nor a copy in its commit", async () => {
    const computer = await runnerComputer();
    const { client } = computer;
    await client.memory.edit({ text: "We write in Finnish." });
    await addSkill(computer, "greet", { ...instructions("greet", "Copy the template."), "template.txt": "Hei\n" });
    await addSkill(computer, "spare", instructions("spare", "Not needed now."));
    await addSkill(computer, "unapproved", scripted("unapproved", "true"));
    await client.schedules.create({ title: "Greet", every: "daily", agent, skill: "greet" });
    computer.script({ command: "cat .agents/skills/greet/template.txt > greeting.txt" }, COMPLETE);
    await computer.serve();
    await client.schedules.run("Greet");

    const { commit } = await computer.reaches("1", "succeeded");
    for (const text of ["We write in Finnish.", "Copy the template.", "About spare"])
      expect(computer.told()).toContain(text);
    expect(computer.told()).not.toContain("About unapproved");
    expect(computer.git("show", "--format=", "--name-only", commit)).toBe("greeting.txt\n");
    expect(computer.git("show", `${commit}:greeting.txt`)).toBe("Hei\n");
    await client.tasks.approve("1");
    await computer.becomes("1", "done");
    await until(() => !existsSync(computer.worktree("TASK-1")));
  });
});

test("a script runs only once its exact content is approved, and no model is called", async () => {
  const computer = await runnerComputer({ reports: true });
  const { client } = computer;
  const title = "$(touch pwned) 'quoted'";
  const waitsForApproval = ({ next }) => next?.operation === "skills.approve" && next.input.name === "stamp";
  const { hash } = await addSkill(
    computer,
    "stamp",
    scripted("stamp", 'cp "$OPENMATES_TASK_FILE" task.json; echo "did $OPENMATES_TASK"'),
  );
  await client.tasks.create({ title });
  await computer.serve();
  await client.tasks.run("1", { skill: "stamp", detach: true });
  await computer.reaches("1", "queued", waitsForApproval);
  expect(existsSync(computer.worktree("TASK-1"))).toBe(false);

  await client.skills.approve("stamp", hash);
  const run = await computer.reaches("1", "succeeded");
  expect(run).toMatchObject({ agent: null, tokens: 0, summary: expect.stringContaining("did TASK-1") });
  expect(computer.git("show", "--format=", "--name-only", run.commit)).toBe("task.json\n");
  expect(JSON.parse(readFileSync(computer.worktree("TASK-1", "task.json"), "utf8"))).toEqual([
    { kind: "title", text: title, origin: null },
  ]);
  await until(async () => (await client.tasks.review("1")).report.state === "ready");

  const changed = await addSkill(computer, "stamp", scripted("stamp", "echo broken; exit 1"));
  await client.tasks.reject("1", { message: "Again" });
  await computer.reaches("1", "queued", waitsForApproval);
  await client.skills.approve("stamp", changed.hash);
  await computer.becomes("1", "failed");
  expect(await computer.comments("1")).toMatch(/script of stamp failed[\s\S]*broken/);
  expect(computer.model.requests).toEqual([]);
});

test("a runner makes and runs the task that it missed while it was down", async () => {
  const computer = await runnerComputer();
  const { client } = computer;
  await client.skills.approve("tick", (await addSkill(computer, "tick", scripted("tick", "echo tick"))).hash);
  const lastWeek = await openClient({
    env: computer.env,
    cwd: computer.folder,
    now: () => Date.now() - 7 * 86_400_000,
  });
  await lastWeek.schedules.create({
    title: "Tick",
    cron: `0 ${(new Date().getUTCHours() + 12) % 24} * * *`,
    zone: "UTC",
    skill: "tick",
  });
  await lastWeek.close();

  await computer.serve();
  const states = async () => (await client.schedules.history("Tick")).occurrences.map(({ run_state }) => run_state);
  await expect.poll(states, { timeout: 20_000 }).toEqual(["succeeded"]);
});

describeAgent("claude_code", "a script", () => {
  test("has the user's environment, except in a worktree where an agent has worked", async () => {
    const computer = await runnerComputer();
    const { client } = computer;
    computer.env.DEPLOY_PASSWORD = "hunter2";
    const { hash } = await addSkill(
      computer,
      "peek",
      scripted("peek", 'echo "$OPENMATES_TASK has [$DEPLOY_PASSWORD]"'),
    );
    await client.skills.approve("peek", hash);
    for (const title of ["Fresh", "Worked on"]) await client.tasks.create({ title });
    computer.script({ text: "BLOCKED: Which one?" });
    await client.tasks.run("2", { agent: "claude_code" });
    await client.runs.stop("2");

    expect((await client.tasks.run("1", { skill: "peek" })).run.summary).toContain("TASK-1 has [hunter2]");
    expect((await client.tasks.run("2", { skill: "peek" })).run.summary).toContain("TASK-2 has []");
  });
});
