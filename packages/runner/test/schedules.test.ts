import { expect, test } from "vitest";
import { makeDueTasksInPassing } from "../../automation/src/schedules/agenda.ts";
import { ScheduleService } from "../src/service/schedules.ts";
import { automationTeam, pendingFor } from "./automation-team.ts";

const HOUR = 3_600_000;

async function teamAt(iso, roles = { alice: "owner", bob: "member" }) {
  const clock = { now: Date.parse(iso), checks: 0 };
  const onDue = (project) => {
    clock.checks++;
    return makeDueTasksInPassing(project);
  };
  return {
    clock,
    ...(await automationTeam(roles, {
      services: { now: () => clock.now, timer: { kinds: ["schedule"], ring: onDue } },
    })),
  };
}

async function serviceOf({ session }) {
  return new ScheduleService(await session.project(), (message) => expect.fail(message));
}

const tasksOf = async ({ client }) => (await client.tasks.list({ all: true })).tasks;
const daily = { title: "Report", every: "daily", at: "02:30", zone: "Europe/Berlin" };

test("a plain task appears with no runner, once for all members, and only the last missed one", async () => {
  const { clock, alice, bob } = await teamAt("2027-03-01T12:00Z");
  await alice.client.schedules.create({ ...daily, assign: "bob", labels: ["ops"], dueIn: 1, priority: "high" });
  expect(await tasksOf(alice)).toEqual([]);
  await tasksOf(alice);
  expect(clock.checks).toBe(1);

  clock.now += 9 * 24 * HOUR;
  const [seen, seenToo] = await Promise.all([tasksOf(alice), tasksOf(bob)]);
  expect(seen).toMatchObject([
    { title: "Report", assignee_name: "bob", labels: ["ops"], due_date: "2027-03-11", priority: 3 },
  ]);
  expect(seenToo).toEqual(seen);

  await alice.client.tasks.delete("1", { confirm: true });
  expect(await tasksOf(bob)).toEqual([]);
  expect((await bob.client.schedules.history("report")).occurrences).toMatchObject([
    { trigger: "time", scheduled_at: Date.parse("2027-03-10T01:30Z") / 1000, short_id: null },
  ]);
});

test("two runners on one schedule make each task and run of a month exactly once", async () => {
  const { clock, alice, bob } = await teamAt("2027-10-10T12:00Z");
  await bob.client.runner.trust("alice");
  await alice.client.schedules.create({ ...daily, agent: "codex", model: "small" });
  await tasksOf(bob);
  const runners = [await serviceOf(alice), await serviceOf(bob)];
  for (let step = 0; step < 31 * 48; step++) {
    clock.now += HOUR / 2;
    await Promise.all(runners.reverse().map((runner) => runner.step()));
  }

  const { occurrences } = await alice.client.schedules.history("Report");
  const days = occurrences.map(({ scheduled_at }) => new Date(scheduled_at * 1000).toISOString().slice(0, 10));
  expect([days.length, new Set(days).size, days.at(-1), days[0]]).toEqual([31, 31, "2027-10-11", "2027-11-10"]);
  expect(occurrences.filter(({ scheduled_at, created_at }) => scheduled_at !== created_at)).toEqual([]);
  expect(await tasksOf(alice)).toHaveLength(31);
  const { runs } = await alice.client.runs.list({ all: true });
  expect(runs.map(({ agent, model, trigger }) => `${agent} ${model} ${trigger}`)).toEqual(
    Array(31).fill("codex small schedule"),
  );
  expect(new Set(runs.map(({ task_id }) => task_id)).size).toBe(31);
});

test("a task from someone else's schedule is not the words of whoever's computer made it", async () => {
  const { clock, alice, bob } = await teamAt("2027-03-01T12:00Z");
  await bob.client.schedules.create({ ...daily, title: "Bob's" });
  await alice.client.schedules.create({ ...daily, title: "Alice's" });
  clock.now += 24 * HOUR;
  const ids = Object.fromEntries((await tasksOf(alice)).map(({ title, task_id }) => [title, task_id]));
  expect(await pendingFor(alice, ids["Bob's"])).toContain("Bob's");
  expect(await pendingFor(alice, ids["Alice's"])).toEqual([]);
});

test("a runner passes over an untrusted schedule until it is approved, and again after an edit", async () => {
  const { clock, alice, bob } = await teamAt("2027-03-01T12:00Z");
  await bob.client.schedules.create({ ...daily, description: "Do this", agent: "codex" });
  const { schedule } = await alice.client.schedules.show("Report");
  const runner = await serviceOf(alice);
  clock.now += 24 * HOUR;
  await runner.step();
  expect([schedule.needs_approval, await tasksOf(alice)]).toEqual([true, []]);

  await alice.client.schedules.approve("Report", schedule.hash);
  await runner.step();
  expect(await pendingFor(alice, "1")).toEqual([]);

  await bob.client.schedules.edit("Report", { description: "Do that" });
  await alice.client.schedules.edit("Report", { priority: "low" });
  clock.now += 24 * HOUR;
  await runner.step();
  expect(await tasksOf(alice)).toHaveLength(1);
});

test("a pause is not made up for, run makes a task at once, and delete keeps the tasks", async () => {
  const { clock, alice } = await teamAt("2027-03-01T12:00Z", { alice: "owner" });
  const { schedules } = alice.client;
  await schedules.create(daily);
  expect((await schedules.pause("Report")).schedule.next_times).toEqual([]);
  clock.now += 72 * HOUR;
  expect((await schedules.resume("Report")).schedule.next_times[0]).toBe(Date.parse("2027-03-05T01:30Z") / 1000);
  expect(await tasksOf(alice)).toEqual([]);
  expect((await schedules.run("Report")).occurrence).toMatchObject({ trigger: "manual", short_id: "TASK-1" });
  clock.now += 24 * HOUR;
  await schedules.delete("Report");
  clock.now += 24 * HOUR;
  expect([(await tasksOf(alice)).length, (await schedules.list()).schedules]).toEqual([2, []]);
});

test("an outage, a viewer and a member's rubbish neither fail a command nor lose a task", async () => {
  const { clock, alice, vera } = await teamAt("2027-03-01T12:00Z", { alice: "owner", vera: "viewer" });
  await alice.client.schedules.create(daily);
  const value = { title: "Rubbish", cron: "99 * * * *", zone: "Nowhere", since: 0 };
  await (await alice.session.project()).write({
    plan: async () => [{ type: "record", kind: "schedule", id: "bad", value }],
    result: async () => {},
  });
  clock.now += 24 * HOUR;
  alice.network.online = false;
  expect([await tasksOf(alice), await tasksOf(vera), vera.notices]).toEqual([[], [], []]);
  alice.network.online = true;
  expect((await alice.client.tasks.claim()).title).toBe("Report");
});

test("an open watch brings the task with no command", async () => {
  const { clock, alice } = await teamAt("2027-03-01T12:00Z", { alice: "owner" });
  await alice.client.schedules.create(daily);
  for await (const { changes } of (await alice.session.project()).watch({ signal: AbortSignal.timeout(5000) })) {
    if (changes.some(({ change }) => change.type === "task.create")) return;
    clock.now += 24 * HOUR;
  }
  expect.fail("No task came.");
});

const YEAR = 365 * 24 * HOUR;
const timesOf = async ({ client }) =>
  (await client.schedules.history("Report")).occurrences.map(({ scheduled_at }) =>
    new Date(scheduled_at * 1000).toISOString(),
  );

test.for([
  ["a command", {}],
  ["a runner", { agent: "codex" }],
])("with %s, a schedule goes on after a clock that was ahead, and passes over no time", async ([, work]) => {
  const { clock, alice } = await teamAt("2027-05-01T12:00Z", { alice: "owner" });
  await alice.client.schedules.create({ ...daily, ...work });
  const runner = await serviceOf(alice);
  for (const days of [0, 4, -4, 1, 1, 1, 1, 1]) {
    clock.now += days * 24 * HOUR;
    await (work.agent ? runner.step() : tasksOf(alice));
  }
  expect((await timesOf(alice)).reverse()).toEqual([5, 2, 3, 4, 5, 6].map((day) => `2027-05-0${day}T00:30:00.000Z`));
});

test("a schedule that was made a year ahead begins at its next time after the correction", async () => {
  const { clock, alice } = await teamAt("2027-05-01T12:00Z", { alice: "owner" });
  clock.now += YEAR;
  await alice.client.schedules.create(daily);
  await tasksOf(alice);
  clock.now -= YEAR;
  expect(await tasksOf(alice)).toEqual([]);
  clock.now += 24 * HOUR;
  expect(await timesOf(alice)).toEqual(["2027-05-02T00:30:00.000Z"]);
});
