import { expect, test } from "vitest";
import { testDevice, testRelay } from "../../../test/support/devices.ts";
import { force, testTeam, titles } from "../../../test/support/team.ts";
import { milestoneText } from "../src/index.ts";

const DAY = 86_400;
const refused = (call, code, more = {}) => expect(call).rejects.toMatchObject({ code, ...more });
const work = (tasks, estimate) => ({ tasks, estimate });

/** A device whose clock stands at noon on 2 March 2026, until `pass` moves it. */
async function planner() {
  let now = new Date(2026, 2, 2, 12).getTime() / 1000;
  const device = await testDevice(await testRelay(), { now: () => now * 1000 });
  return { ...device, ...device.client, pass: (days) => (now += days * DAY) };
}

test("tasks name a milestone loosely, and follow its rename and its deletion", async () => {
  const { tasks, milestones } = await planner();
  const { milestone_id } = await milestones.create(" Café 1 ", { due: "2026-04-01", description: "Why" });
  await milestones.create("Sprint 10", { start: "2026-03-16", due: "2026-03-29" });
  await milestones.create("Sprint 9", { start: "today", due: "2026-03-15" });
  expect((await milestones.list()).milestones.map(({ name, state }) => [name, state])).toEqual([
    ["Sprint 9", "current"],
    ["Sprint 10", "upcoming"],
    ["Café 1", "open"],
  ]);

  const created = await tasks.create({ title: "A", milestone: "CAFE\u0301 1", estimate: "0.5" });
  expect(created).toMatchObject({ milestone_id, milestone: "Café 1", estimate: 0.5 });
  await milestones.edit("café 1", { name: "v1", due: "none" });
  expect(await tasks.show("1")).toMatchObject({ milestone: "v1", version: 1 });
  expect(await milestones.show(milestone_id.slice(0, 8))).toMatchObject({ due_date: null, description: "Why" });
  expect((await milestones.create("Café 1")).milestone_id).not.toBe(milestone_id);

  expect((await tasks.edit("1", { milestone: "current", estimate: 0 })).milestone).toBe("Sprint 9");
  expect(await tasks.edit("1", { milestone: "next" })).toMatchObject({ milestone: "Sprint 10", estimate: 0 });
  expect((await tasks.undo()).tasks[0].undo.changes).toEqual([
    { field: "milestone", old: "Sprint 10", new: "Sprint 9" },
  ]);
  await refused(milestones.delete("current"), "USAGE", { next: { input: { confirm: true } } });
  await milestones.delete("current", { confirm: true });
  await milestones.create("Sprint 9");
  expect(await tasks.edit("1", { estimate: "none" })).toMatchObject({
    milestone: null,
    milestone_id: null,
    estimate: null,
  });

  await refused(milestones.create("V1"), "ALREADY_EXISTS");
  await refused(milestones.edit("v1", { name: "None" }), "USAGE");
  await refused(milestones.edit("Sprint 10", { due: "2026-03-01" }), "USAGE");
  await refused(tasks.edit("1", { milestone: "v2" }), "NOT_FOUND", { message: 'There is no milestone "v2".' });
  for (const estimate of ["3h", "", "1,5", -1, 1e9])
    await refused(tasks.edit("1", { estimate }), "USAGE", { field: "estimate" });
});

test("closing offers to carry work over, and the cycle keeps its true progress and burn-up", async () => {
  const { tasks, milestones, pass } = await planner();
  await milestones.create("One", { start: "2026-03-02", due: "2026-03-05" });
  await milestones.create("Two", { start: "2026-03-06", due: "2026-03-09" });
  for (const estimate of [0.1, 0.2, 5]) await tasks.create({ title: "Planned", milestone: "One", estimate });
  await tasks.create({ title: "Late" });
  pass(1);
  await tasks.done(["1", "2"]);
  await tasks.edit("4", { milestone: "One" });
  pass(1);
  await tasks.cancel("3");
  await tasks.edit("4", { estimate: 2 });
  pass(1);

  const offer = { input: { carryTo: null }, or: { input: { keepTasks: true } } };
  await refused(milestones.close("One"), "INVALID_STATE", { next: offer });
  await refused(milestones.close("One", { carryTo: "one" }), "USAGE");
  expect(await milestones.close("current", { carryTo: "next" })).toMatchObject({
    state: "closed",
    carried: 1,
    carried_to: "Two",
  });
  expect((await milestones.close("One", { carryTo: "Two" })).carried).toBe(0);
  await refused(tasks.edit("4", { milestone: "One" }), "INVALID_STATE", { next: { operation: "milestones.reopen" } });
  pass(2);
  await tasks.done("4");

  const { progress, burn_up } = await milestones.show("One");
  expect(progress).toEqual({
    scope: work(3, 2.3),
    done: work(2, 0.3),
    open: work(0, 0),
    carried_over: work(1, 2),
    unestimated: 0,
  });
  expect(burn_up).toEqual([
    { date: "2026-03-02", scope: work(3, 5.3), done: work(0, 0) },
    { date: "2026-03-03", scope: work(4, 5.3), done: work(2, 0.3) },
    { date: "2026-03-04", scope: work(3, 2.3), done: work(2, 0.3) },
    { date: "2026-03-05", scope: work(3, 2.3), done: work(2, 0.3) },
  ]);
  expect((await milestones.show("Two")).burn_up.map(({ done }) => done.estimate)).toEqual([0, 2]);
  expect(await milestones.list()).toMatchObject({ closed: 1, milestones: [{ name: "Two" }] });
  expect((await milestones.reopen("One")).state).toBe("overdue");
});

test("more open work than one commit holds is carried over", async () => {
  const device = await planner();
  const { milestone_id: milestone } = await device.milestones.create("Large");
  const create = () => ({
    type: "create",
    task: crypto.randomUUID(),
    status: "todo",
    assignee: null,
    card: { title: "T", milestone },
  });
  for (const length of [600, 500]) await force(device, Array.from({ length }, create));
  expect(await device.milestones.close("Large", { carryTo: "none" })).toMatchObject({
    carried: 1100,
    carried_to: null,
    progress: { open: { tasks: 0 }, carried_over: { tasks: 1100 } },
  });
});

test("people who plan offline end with one milestone, and each one's edits", async () => {
  const { ann, bob } = await testTeam({ ann: "owner", bob: "member" });
  for (const [one, dates] of [
    [ann, { due: "2030-01-31" }],
    [bob, { start: "2030-01-01" }],
  ]) {
    one.network.online = false;
    expect((await one.client.milestones.create("v1", dates)).pending).toBe(true);
    await one.client.tasks.create({ title: "Offline", milestone: "v1" });
  }
  for (const one of [ann, bob]) {
    one.network.online = true;
    await one.client.sync();
  }
  const both = { start_date: "2030-01-01", due_date: "2030-01-31", progress: { open: { tasks: 2 } } };
  expect((await ann.client.milestones.list()).milestones).toMatchObject([both]);

  bob.network.online = false;
  await bob.client.milestones.close("v1", { keepTasks: true });
  await ann.client.milestones.edit("v1", { name: "v1.0" });
  bob.network.online = true;
  await bob.client.sync();
  expect(await ann.client.milestones.show("v1.0")).toMatchObject({ ...both, state: "closed" });
});

test("a moved task finds its milestone by name or brings it, and lends the name no trust", async () => {
  const { ann, bob } = await testTeam({ ann: "owner", bob: "member" });
  const { tasks, milestones, projects } = ann.client;
  await bob.client.milestones.create("Theirs", { due: "2030-01-31" });
  await milestones.create("Shared");
  await tasks.create({ title: "A", milestone: "Theirs", estimate: 3, metadata: { app: 1 } });
  await tasks.create({ title: "B", milestone: "Shared" });
  await projects.create("site");
  const site = { project: "site" };
  await milestones.create("shared", site);
  await tasks.move(["1", "2"], { to: "site" });

  const moved = await tasks.show("1", site);
  expect(moved).toMatchObject({ milestone: "Theirs", estimate: 3, metadata: { app: 1 } });
  expect(await titles(ann, { ...site, milestone: "shared" })).toEqual(["B"]);
  expect((await milestones.list(site)).milestones).toMatchObject([{ due_date: "2030-01-31" }, { name: "shared" }]);
  const { authors } = await (await ann.session.project("site")).read((view) => milestoneText(view, moved.milestone_id));
  expect(authors).toMatchObject([{ origin: "import" }]);
});
