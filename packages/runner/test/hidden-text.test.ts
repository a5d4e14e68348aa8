import { join } from "node:path";
import { expect, test } from "vitest";
import { writeFile } from "../../../test/support/agents/index.ts";
import { runnerComputer } from "../../../test/support/runner.ts";
import { requestsOf } from "../../cli/src/print/runs.ts";

const HIDDEN = "a\u{e0041}b👨\u200d👩";
const SPELLED = "a⟨U+E0041⟩b👨⟨U+200D⟩👩";

test("the terminal spells out a run's text, its questions and its diff", async () => {
  const { client, cli, root } = await runnerComputer();
  const script = `require("fs").writeFileSync("a.txt", ${JSON.stringify(HIDDEN)}); console.log("TASK_COMPLETE")`;
  writeFile(join(root, "tool.cjs"), script);
  await client.agents.configure("command", { command: [process.execPath, join(root, "tool.cjs")] });
  writeFile(join(root, "in.csv"), `title,description\nOne,${HIDDEN}\n`);
  await cli("tasks", "import", join(root, "in.csv"));
  expect(await cli("tasks", "run", "1", "--agent", "command")).toContain(`| ${SPELLED}`);

  const { run } = await client.runs.show("1");
  const question = { kind: "permission", hash: "0", text: HIDDEN };
  expect(requestsOf({ ...run, approval: null, question }, { command: () => "" })[0].text).toContain(SPELLED);

  await client.runs.approve("1", { hash: run.approval.hash });
  await client.tasks.run("1");
  expect(await cli("tasks", "review", "1", "--diff")).toContain(`+${SPELLED}`);
});
