import { expect, test } from "vitest";
import { force, testTeam } from "../../../test/support/team.ts";

const numbers = (tasks) => tasks.map(({ short_id }) => Number(short_id.slice(5)));

async function sixTasks() {
  const { ann } = await testTeam({ ann: "owner" });
  for (let n = 1; n <= 6; n++) await ann.client.tasks.create({ title: n === 6 ? "After TASK-2" : "Work" });
  return { ann, ...ann.client };
}

test("a range names the tasks that are left between two that there have been", async () => {
  const { ann, tasks, projects } = await sixTasks();
  const label = async (...ids) => numbers(await tasks.edit(ids, { addLabels: "x" }));
  await tasks.delete(["3-4"]);
  await projects.settings({ key: "WEB" });
  for (const range of ["2-5", "2..5", "task-2-5", "TASK-2-TASK-5", "WEB-2..WEB-5"])
    expect(await label(range), range).toEqual([2, 5]);
  expect(await label("6", "1-3", "2")).toEqual([6, 1, 2]);

  const { task_id: task } = await tasks.show("6");
  await force(ann, [{ type: "edit", task, set: { aliases: ["1-2", "ENG-1"] } }]);
  expect(await label("1-2")).toEqual([6]);
  const refused = { "5-2": "USAGE", "1-60": "TASK_NOT_FOUND", "3-4": "TASK_NOT_FOUND", "ENG-1..5": "TASK_NOT_FOUND" };
  for (const [range, code] of Object.entries(refused))
    await expect(tasks.done([range]), range).rejects.toMatchObject({ code });
  expect(numbers((await tasks.list()).tasks)).toEqual([1, 2, 5, 6]);

  await tasks.delete(["4-5"], { confirm: true });
  expect(numbers((await tasks.undelete(["1-6"])).tasks)).toEqual([3, 4]);
});

test("a search for an id finds that task first, also once it is finished", async () => {
  const { tasks, projects } = await sixTasks();
  const search = async (text, options = {}) => numbers((await tasks.search(text, options)).tasks);
  await tasks.done("2");
  expect(await tasks.search("TASK-2")).toMatchObject({
    tasks: [{ short_id: "TASK-2", match: { field: "id" } }, { match: { field: "title" } }],
    closed_matches: 0,
  });
  await projects.settings({ key: "WEB" });
  for (const text of ["web-2", "#2", (await tasks.show("2")).task_id]) expect(await search(text)).toEqual([2]);
  expect([await search("2"), await search("TASK-2", { status: "todo" }), await search("TASK-9")]).toEqual([
    [6],
    [6],
    [],
  ]);
});

test("show gives the newest comments that stand, if it is asked", async () => {
  const { tasks } = await sixTasks();
  const added = [];
  for (const message of ["a", "b", "c", "d"]) added.push(await tasks.activity.add("1", { message }));
  await tasks.activity.delete("1", added[3].entry_id);
  expect(await tasks.show("1")).not.toHaveProperty("comments");
  expect(await tasks.show("1", { comments: 2 })).toMatchObject({ comments: added.slice(1, 3), more_comments: true });
  expect(await tasks.show("1", { comments: 3 })).toMatchObject({ comments: added.slice(0, 3), more_comments: false });
});
