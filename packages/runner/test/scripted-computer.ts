import { readFileSync } from "node:fs";
import { join } from "node:path";
import { writeFile } from "../../../test/support/agents/index.ts";
import { runnerComputer } from "../../../test/support/runner.ts";

/** A computer with a remote, whose agent is a shell script for each task. */
export async function scriptedComputer(options = {}) {
  const computer = await runnerComputer({ remote: true, ...options });
  const { client, root } = computer;
  const folder = join(root, "tool");
  const does = (id: string, script: string) => writeFile(join(folder, `TASK-${id}.sh`), `${script}\n`);
  does("1", "");
  const command = ["/bin/sh", "-c", `cat > ${folder}/told; . ${folder}/$(basename $PWD).sh; echo TASK_COMPLETE`];
  await client.agents.configure("command", { command, writable: folder });
  await client.runner.configure({ agent: "command" });
  async function submitted(id: string, script: string) {
    does(id, script);
    await client.tasks.create({ title: "Work" });
    await client.tasks.run(id);
    await computer.reaches(id, "succeeded");
    return client.tasks.review(id, { diff: true });
  }
  function pushed(path: string, content: string) {
    computer.commit(path, content);
    computer.git("push", "origin", "main");
  }
  const filesOn = (branch: string) => computer.inRemote("ls-tree", "-r", "--name-only", branch);
  return {
    ...computer,
    does,
    submitted,
    pushed,
    filesOn,
    lastPrompt: () => readFileSync(join(folder, "told"), "utf8"),
  };
}
