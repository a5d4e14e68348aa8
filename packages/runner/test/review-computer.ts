import { readFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { writeFile } from "../../../test/support/agents/index.ts";
import { serveRelay } from "../../../test/support/cli.ts";
import { runnerComputer } from "../../../test/support/runner.ts";
import { admit } from "../../../test/support/team.ts";

/** A computer whose agent runs the shell script that `handIn` was last given. */
export async function reviewComputer(options = {}) {
  const computer = await runnerComputer(options);
  const { client, root, git } = computer;
  const folder = join(root, "tool");
  writeFile(join(folder, "script"), "");
  const command = ["/bin/sh", "-c", `cat > ${folder}/told; . ${folder}/script; echo TASK_COMPLETE`];
  await client.agents.configure("command", { command, writable: folder });
  await client.runner.configure({ agent: "command" });
  return Object.assign(computer, {
    async handIn(script: string) {
      writeFile(join(folder, "script"), script);
      const { task_id } = await client.tasks.create({ title: "Greet in French" });
      await client.tasks.run(task_id);
      await computer.reaches(task_id, "succeeded");
      return client.tasks.review(task_id, { diff: true });
    },
    prompt: () => readFileSync(join(folder, "told"), "utf8"),
    /** Commits a file as a reviewer would, by default on TASK-1's branch. */
    amend(path: string, content: string, checkout = computer.worktree("TASK-1")) {
      writeFile(join(checkout, path), content);
      git("-C", checkout, "add", path);
      git("-C", checkout, "commit", "--author", "Reviewer <reviewer@example.com>", "-m", `Mend ${path}`);
    },
  });
}

/** Alice's computer has a runner up. Bob is a member whom she does not trust. */
export async function reviewTeam() {
  const relay = await serveRelay();
  onTestFinished(() => void relay.child.kill("SIGKILL"));
  const [alice, bob] = [await reviewComputer({ name: "alice" }), await runnerComputer({ name: "bob" })];
  await alice.client.relay.use(relay.url, { token: relay.token });
  await admit(alice, bob);
  await bob.client.projects.link((await bob.client.projects.list()).projects.at(-1).project_id);
  await alice.serve();
  return { alice, bob };
}
