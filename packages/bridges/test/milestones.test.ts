import { dirname } from "node:path";
import { expect, test } from "vitest";
import { testDevice, testRelay } from "../../../test/support/devices.ts";
import { milestoneText } from "../../sdk/src/index.ts";
import { exportTasks } from "../src/export/export-tasks.ts";
import { importTasks } from "../src/import/import-tasks.ts";
import { readSource } from "../src/import/read.ts";
import { beads, saved } from "./support.ts";

const csv = (...rows) => saved("tasks.csv", rows.join("\n"));
const json = (value) => saved("tasks.json", JSON.stringify(value));

async function planned(path, from = undefined) {
  const { tasks, milestones, warnings } = await readSource(path, { from, timeZone: "UTC" });
  const rows = tasks.map(({ milestone, estimate }) => [milestone?.name, estimate]);
  return { tasks, rows, milestones, warnings: warnings.list().join("\n") };
}

async function board() {
  const { client, session } = await testDevice(await testRelay());
  const project = () => session.project();
  return {
    ...client,
    project,
    load: (path, options = {}) => importTasks(project, path, options),
    save: async (format) => saved(`board.${format}`, (await exportTasks({ format }, { project })).text),
  };
}

test("Linear gives milestones, cycles on the team's own days, and estimates", async () => {
  const { rows, tasks, milestones, warnings } = await planned(
    csv(
      "ID,Team,Title,Status,Estimate,Project,Project Milestone,Cycle Number,Cycle Name,Cycle Start,Cycle End",
      "E-1,Eng,A,Done,3,,,7,,2024-05-05T22:00:00.000Z,2024-05-19T22:00:00.000Z",
      "E-2,Eng,B,Todo,,,,8,Polish,2024-05-20T07:00:00.000Z,2024-06-03T07:00:00.000Z",
      "E-3,Eng,C,Todo,0,Web,Beta,8,Polish,2024-05-20T07:00:00.000Z,2024-06-03T07:00:00.000Z",
      "E-4,Eng,D,Todo,,App,Beta,,,,",
    ),
    "linear",
  );
  expect(rows).toEqual([
    ["Cycle 7", 3],
    ["Polish", undefined],
    ["Beta (Web)", 0],
    ["Beta (App)", undefined],
  ]);
  expect(milestones.slice(0, 2).map(({ start, due, closed }) => [start, due, closed])).toEqual([
    ["2024-05-06", "2024-05-19", true],
    ["2024-05-20", "2024-06-02", undefined],
  ]);
  expect(tasks[2].extras["Cycle Name"]).toBe("Polish");
  expect(warnings).toMatch(/one milestone or cycle.*E-3/);
});

test("Jira gives a version or the latest sprint, and hours only where it has no points", async () => {
  const header =
    "Summary,Issue key,Sprint,Sprint,Fix versions,Original estimate,Custom field (Story Points),Custom field (Story point estimate)";
  const withPoints = await planned(csv(header, "A,T-1,S 10,S 9,,3600,,5.0", "B,T-2,S 9,,1.2,3600,,"), "jira");
  expect(withPoints.rows).toEqual([
    ["S 10", 5],
    ["1.2", undefined],
  ]);
  expect((await planned(csv(header, 'A,T-1,,,,"28,800",,'), "jira")).rows).toEqual([[undefined, 8]]);
});

test("the other sources give what they have", async () => {
  const rows = async (path, from) => (await planned(path, from)).rows;
  expect(await rows(beads({ id: "b-1", title: "A", estimated_minutes: 90 }), "beads")).toEqual([[undefined, 1.5]]);
  expect(await rows(json([{ uuid: "u", description: "A", estimate: "PT2H30M" }]), "taskwarrior")).toEqual([
    [undefined, 2.5],
  ]);
  const todoist = csv("TYPE,CONTENT,DURATION,DURATION_UNIT", "task,A,45,minute", "task,B,2,day");
  expect(await rows(todoist, "todoist")).toEqual([
    [undefined, 0.75],
    [undefined, undefined],
  ]);
  const notion = csv("Task name,Sprint,Estimates", `A,Sprint 2 (Sprints/Sprint%202%20${"a".repeat(32)}.md),2`);
  expect(await rows(notion, "notion")).toEqual([["Sprint 2", 2]]);

  const task = saved("tasks/task-1.md", "---\nid: task-1\ntitle: A\nmilestone: m-1\n---\n");
  const root = dirname(dirname(task));
  saved("tasks/task-2.md", "---\nid: task-2\ntitle: B\nmilestone: Later\n---\n", root);
  saved("milestones/m-1 - beta.md", '---\nid: m-1\ntitle: "Beta"\n---\n\n## Description\n\nShip it', root);
  saved("archive/milestones/m-0 - alpha.md", "---\nid: m-0\ntitle: Alpha\n---\n", root);
  const backlog = await planned(root, "backlog-md");
  expect(backlog.rows.map(([name]) => name)).toEqual(["Beta", "Later"]);
  expect(backlog.milestones).toMatchObject([{ description: "Ship it" }, { name: "Alpha", closed: true }, {}]);
  expect(await rows(task, "backlog-md")).toEqual([["Beta", undefined]]);
});

test("a table's estimate is read as people type it, or kept as text", async () => {
  const typed = ["3 pts", "0,5", "1h 30m", "３", "1.2E+01", "1 500", "1.125", "1.500", "1,234", "XL", "2d", "-1"];
  const { rows, tasks, warnings } = await planned(
    csv("Title;Story points;Sprint", ...typed.map((cell, n) => `T${n};${cell};${n ? "None" : "v1"}`)),
  );
  expect(rows.map(([, estimate]) => estimate)).toEqual([
    3,
    0.5,
    1.5,
    3,
    12,
    1500,
    1.125,
    undefined,
    undefined,
    undefined,
    undefined,
    undefined,
  ]);
  expect(rows.map(([name]) => name).filter(Boolean)).toEqual(["v1"]);
  expect(tasks[9].extras["Story points"]).toBe("XL");
  expect(warnings).toContain('"1,234", "XL", "2d", "-1"');
});

test("importing again follows the source, and leaves what was changed on the board", async () => {
  const { load, milestones, tasks, project } = await board();
  const github = (day, milestone) =>
    json([
      {
        ...{ number: 1, title: "A", state: "CLOSED", milestone: { title: "v1", ...milestone } },
        ...{
          createdAt: "2024-05-01T12:00:00Z",
          closedAt: "2024-05-03T12:00:00Z",
          updatedAt: `2024-05-${day}T12:00:00Z`,
        },
      },
    ]);
  const first = github(10, { dueOn: "2099-01-31T00:00:00Z", description: "Old" });
  await load(first);
  const { milestone_id, burn_up } = await milestones.show("v1");
  expect([burn_up[0].done.tasks, burn_up[0].scope.tasks, burn_up[1].done.tasks]).toEqual([0, 1, 1]);
  expect((await (await project()).read((view) => milestoneText(view, milestone_id))).authors).toMatchObject([
    { origin: "import" },
  ]);

  await milestones.edit("v1", { name: "First", description: "Mine" });
  await load(github(11, { dueOn: "2099-02-27T20:00:00-04:00", description: "New" }));
  await load(first);
  expect((await milestones.list()).milestones).toMatchObject([
    { name: "First", description: "Mine", due_date: "2099-02-28" },
  ]);

  await milestones.delete("First", { confirm: true });
  expect((await load(first)).warnings.join()).toContain("deleted here");
  expect((await tasks.show("1")).milestone).toBeNull();
});

test("our own exports carry milestones, what was carried over, estimates and metadata", async () => {
  const [source, target, sheet] = [await board(), await board(), await board()];
  await source.milestones.create("=One", { start: "2026-01-05", due: "2026-01-09", description: "Why" });
  await source.milestones.create("Two");
  await source.milestones.create("Empty", { due: "2026-01-01" });
  await source.tasks.create({ title: "A", milestone: "=One", estimate: 0, metadata: { a: "", b: { c: [1] } } });
  await source.tasks.create({ title: "B", milestone: "=One", estimate: 1.5, status: "done" });
  await source.milestones.close("=One", { carryTo: "Two" });
  const listed = async ({ milestones }) =>
    (await milestones.list({ all: true })).milestones.map(({ milestone_id, ...rest }) => rest);

  const file = await source.save("json");
  expect((await target.load(file)).warnings).toEqual([]);
  expect(await listed(target)).toEqual(await listed(source));
  const { entries } = await target.verify();
  await target.load(file);
  expect((await target.verify()).entries).toBe(entries);

  await target.tasks.edit("1", { metadata: { mine: 1 } });
  await source.tasks.edit("1", { metadata: { b: null, d: 2 } });
  await target.load(await source.save("json"));
  expect((await target.tasks.show("1")).metadata).toEqual({ a: "", d: 2, mine: 1 });

  await sheet.load(await source.save("csv"));
  expect((await sheet.tasks.list({ all: true, sort: "id" })).tasks).toMatchObject([
    { milestone: "Two", estimate: 0 },
    { milestone: "=One", estimate: 1.5 },
  ]);
});
