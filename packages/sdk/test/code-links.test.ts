import { expect, test } from "vitest";
import { testDevice, testRelay } from "../../../test/support/devices.ts";

test("a task takes a pull request and a branch, which is not the one that names a run's worktree", async () => {
  const { client, session } = await testDevice(await testRelay());
  const { task_id: id } = await client.tasks.create({ title: "Work" });
  const url = "https://example.com/team/site/pull/7";
  expect(await client.tasks.edit(id, { pullRequest: ` ${url} `, branch: "fix-12" })).toMatchObject({
    pull_request_url: url,
    git_branch: "fix-12",
  });
  expect((await (await session.project()).read((view) => view.task(id))).card.branch).toBeUndefined();

  for (const pullRequest of ["7", "javascript:alert(1)", "https://me:secret@example.com/pull/7"])
    await expect(client.tasks.edit(id, { pullRequest })).rejects.toMatchObject({ code: "USAGE", field: "pullRequest" });
  for (const branch of ["a b", "-D", "a..b", "a/.b", "a.lock", "a/"])
    await expect(client.tasks.edit(id, { branch })).rejects.toMatchObject({ code: "USAGE", field: "branch" });

  expect(await client.tasks.edit(id, { branch: "none" })).toMatchObject({ pull_request_url: url, git_branch: null });
  expect((await client.tasks.undo(id)).tasks[0].git_branch).toBe("fix-12");
  expect((await client.tasks.edit(id, { pullRequest: null })).pull_request_url).toBeNull();
});
