import { expect, test } from "vitest";
import { readSource } from "../src/import/read.ts";
import { everything, newBoard, saved } from "./support.ts";

const HEADER = "ID,Title,Status,Parent,Depends on\n";
const read = (rows) => readSource(saved("t.csv", HEADER + rows));
const dropped = (tasks) =>
  tasks.flatMap(({ id, extras }) =>
    Object.entries(extras).flatMap(([name, targets]) => targets.map((target) => `${id}: ${name} ${target}`)),
  );

test.for([
  ["a,A,,,a", "a: dependency in a cycle a"],
  ["a,A,,a,", "a: parent in a cycle a"],
  ["a,A,,,b\nb,B,,,a", "a: dependency in a cycle b"],
  ["a,A,,b,\nb,B,,c,\nc,C,,a,", "c: parent in a cycle a"],
  // A subtask keeps its parent, and open work keeps what blocks it.
  ["a,A,,,\nb,B,,a,c\nc,C,,,a", "b: dependency in a cycle c"],
  ["a,A,done,,b\nb,B,,,c\nc,C,,,a", "a: dependency in a cycle b"],
])("a cycle costs one link: %j", async ([rows, link]) => {
  const { tasks, warnings } = await read(rows);
  expect(dropped(tasks)).toEqual([link]);
  expect(warnings.list()).toEqual([expect.stringContaining("would close a cycle")]);
});

test("two finished subtasks of Task Master that depend on each other come in, and again change nothing", async () => {
  const subtasks = [1, 2].map((id) => ({ id, title: `Part ${id}`, status: "done", dependencies: [3 - id] }));
  const path = saved("tasks.json", JSON.stringify({ master: { tasks: [{ id: 7, title: "Whole", subtasks }] } }));
  const board = await newBoard();
  expect((await board.import(path)).warnings).toContainEqual(expect.stringContaining("7.1 → 7.2"));
  expect((await everything(board)).map(({ depends_on }) => depends_on.length)).toEqual([0, 0, 1]);
  expect(await board.import(path)).toMatchObject({ unchanged: 3 });
});

test("of any links, each stays or is kept as text, only one in a cycle goes, and no cycle is left", async () => {
  let seed = 1;
  function pick(count) {
    seed = (seed * 48_271) % 2_147_483_647;
    return seed % count;
  }
  const reaches = (waits, from, to) => {
    const seen = new Set([from]);
    for (const key of seen) for (const [one, other] of waits) if (one === key) seen.add(other);
    return seen.has(to);
  };
  for (let round = 0; round < 100; round++) {
    const given = Array.from({ length: 8 }, (_, at) => ({
      key: `t${at}`,
      parent: pick(3) ? undefined : `t${pick(8)}`,
      dependsOn: [...new Set(Array.from({ length: pick(3) }, () => `t${pick(8)}`))],
    }));
    const waitsOf = (tasks) =>
      tasks.flatMap(({ key, parent, dependsOn }) => [
        ...dependsOn.map((to) => [key, to]),
        ...(parent ? [[parent, key]] : []),
      ]);
    const { tasks } = await read(
      given.map(({ key, parent = "", dependsOn }) => `${key},T,,${parent},${dependsOn.join(";")}`).join("\n"),
    );
    const [before, after] = [waitsOf(given), waitsOf(tasks)];
    expect(after.length + dropped(tasks).length).toBe(before.length);
    expect(after.filter(([from, to]) => reaches(after, to, from))).toEqual([]);
    expect(after).toEqual(expect.arrayContaining(before.filter(([from, to]) => !reaches(before, to, from))));
  }
});

test("a cycle as long as the file costs one link too", async () => {
  const { tasks } = await read(
    Array.from({ length: 20_000 }, (_, at) => `t${at},T,,,t${(at + 1) % 20_000}`).join("\n"),
  );
  expect(dropped(tasks)).toHaveLength(1);
});
