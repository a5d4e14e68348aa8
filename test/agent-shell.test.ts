import { expect, test } from "vitest";
import { operations } from "../packages/host/src/operations.ts";
import { newUser } from "./support/cli.ts";

const THREAD = "0199a213-81c0-7800-8aa1-bbab2a035a53";

test("an agent's shell is offered only inputs that the operations have", () => {
  const unknown = Object.entries(operations).flatMap(([name, { agentShell = [], input }]) =>
    agentShell.filter((field) => !(field in input())).map((field) => `${name} ${field}`),
  );

  expect(unknown).toEqual([]);
});

test.each([
  ["Codex", { CODEX_THREAD_ID: THREAD }],
  ["Claude Code", { CLAUDE_CODE_SESSION_ID: THREAD }],
  ["Gemini CLI", { GEMINI_CLI: "1" }],
])("the shell of %s cannot act with the user's authority", async (_, env) => {
  const agent = newUser(env);
  await agent.text(["tasks", "create", "--title", "Mine"]);
  await agent.text(["tasks", "submit", "1"]);

  for (const command of [
    "tasks approve 1",
    "tasks reject 1 --message no",
    "tasks import - --trust",
    "tasks run 1",
    "tasks delete 1 --confirm",
    "runs approve 1",
    "runner configure --setup true",
    "runner configure --allow curl",
    "runner configure --readable ~",
    "runner trust --all",
    "schedules create --title Hook --webhook",
    "tokens create --role member",
    "devices pair",
    "projects invite",
    "recovery create",
  ]) {
    const { stdout, stderr } = await agent.run([...command.split(" "), "--json"]);
    expect([command, stdout, JSON.parse(stderr).error.code]).toEqual([command, "", "FORBIDDEN"]);
  }

  expect(await agent.text(["runner", "configure"])).toMatch(/Check +none/);
  expect(await agent.text(["tasks", "show", "1"])).toContain("awaiting_approval");
});
