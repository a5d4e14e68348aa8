import { join } from "node:path";
import { expect, test } from "vitest";
import { writeFile } from "../../../test/support/agents/index.ts";
import { runnerComputer } from "../../../test/support/runner.ts";

async function byHand() {
  const computer = await runnerComputer({ reports: true });
  const { client, folder, git, model, env } = computer;
  env.OPENMATES_NO_BACKGROUND = "1";
  await client.assistant.configure({ url: `${model.url}/v1`, model: "scripted" });
  computer.commit("diary.txt", "Monday\n");
  for (const title of ["One", "Two"]) await client.tasks.create({ title });
  return {
    ...computer,
    commit(path, message, content = `${path}\n`) {
      writeFile(join(folder, path), content);
      git("add", path);
      git("commit", "-m", message);
    },
    async reviewed(id) {
      await client.tasks.submit(id);
      const { diff, report } = await client.tasks.review(id, { retry: true, diff: true });
      expect(report.state).toBe("ready");
      return diff?.files.map(({ path }) => path);
    },
  };
}

test("the user's other work is in no report, committed or not", async () => {
  const { git, folder, commit, reviewed, told } = await byHand();
  git("switch", "-c", "mine");
  commit("UNRELATED-commit", "Plan a party");
  writeFile(join(folder, "diary.txt"), "UNRELATED-edit\n");
  writeFile(join(folder, "UNRELATED-staged"), "x\n");
  git("add", "UNRELATED-staged");
  expect(await reviewed("1")).toBeUndefined();
  expect(told()).not.toContain("UNRELATED");
});

test("a report has the commits that name its task, and no others between them", async () => {
  const { commit, reviewed, told } = await byHand();
  commit("one.txt", "TASK-1: begin", "TAKEN-BACK\n");
  commit("one.txt", "Go on (task-1)");
  commit("two.txt", "TASK-2");
  commit("UNRELATED-longer", "TASK-10");
  commit("UNRELATED-mention", "Tidy\n\nI saw this during TASK-1.");
  commit("more.txt", "Finish\n\nFixes TASK-1");
  expect(await reviewed("1")).toEqual(["one.txt", "more.txt"]);
  expect(await reviewed("2")).toEqual(["two.txt"]);
  expect(told()).not.toMatch(/UNRELATED|TAKEN-BACK/);
});

test("a branch named for a task gives it the commits that no other branch or task has", async () => {
  const { git, commit, reviewed } = await byHand();
  git("switch", "-c", "mine");
  commit("below.txt", "Other work");
  git("switch", "-c", "sam/task-1-login");
  commit("login.txt", "Add a login");
  commit("two.txt", "TASK-2: on the way");
  git("update-ref", "refs/remotes/origin/sam/task-1-login", "HEAD");
  expect(await reviewed("1")).toEqual(["login.txt"]);
});
