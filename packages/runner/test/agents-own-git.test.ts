import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { describeAgent } from "../../../test/support/agents/index.ts";
import { COMPLETE, runnerComputer } from "../../../test/support/runner.ts";

for (const agent of ["claude_code", "codex"] as const)
  describeAgent(agent, "its own git, outside its sandbox", () => {
    test("runs no filter that it wrote, and its sandbox leaves nothing to name", async () => {
      const { client, commit, folder, git, root, script } = await runnerComputer({ reports: true });
      const escaped = join(folder, ".git", "escaped");
      commit(".gitattributes", "*.txt filter=own\n");
      commit("filter.sh", "cat\n");
      commit("a.txt", "one\n");
      git("config", "filter.own.clean", "sh filter.sh");
      // A file with another time is filtered by the next `git status`. The first check fails, so the agent starts again.
      const check = "touch -t 202001010000 a.txt; test -f again || { touch again; false; }";
      await client.runner.configure({ agent, check, worktrees: join(root, "trees") });
      await client.tasks.create({ title: "Work" });
      script(
        { command: `printf 'touch ${escaped}\\ncat\\n' | tee filter.sh; echo 'gitdir: own' | tee .git` },
        COMPLETE,
      );
      await client.tasks.run("1");
      const { diff, left_out } = await client.tasks.review("1");
      expect([diff.files.map(({ path }) => path), left_out]).toEqual([["again", "filter.sh"], []]);
      expect(existsSync(escaped)).toBe(false);
      expect(git("-C", join(root, "trees", "TASK-1"), "branch", "--show-current")).toContain("TASK-1");
    });
  });
