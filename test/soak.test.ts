import { beforeAll, describe, expect, test } from "vitest";
import { check } from "../soak/check.ts";
import { soak } from "../soak/soak.ts";
import { lacksPostgres } from "./support/postgres.ts";

describe.skipIf(lacksPostgres)("two relays on one Postgres and 32 clients, through every kind of fault", () => {
  let seen: Awaited<ReturnType<typeof soak>>;
  beforeAll(async () => {
    seen = await soak({ seed: 1, rounds: 1, clients: 32, pauseMs: 750 });
  }, 400_000);

  const acknowledged = (calls, kind) => calls.find((call) => call.kind === kind && call.outcome === "acknowledged");

  test("nothing is lost or doubled, no task is claimed twice, and every replica is the same", () => {
    expect(check(seen.calls, seen.snapshots)).toEqual([]);
    expect(seen.snapshots).toHaveLength(35);
    expect(seen.calls.filter(({ error }) => /clock is/.test(error?.message))).not.toEqual([]);
    expect(seen.calls.filter(({ error }) => error?.code === "RELAY_UNREACHABLE")).not.toEqual([]);
  });

  const everywhere = (alter) => (calls, snapshots) => {
    for (const snapshot of snapshots) alter(snapshot, (kind) => acknowledged(calls, kind));
  };
  const taskOf = ({ tasks }, { task }) => tasks.find(({ id }) => id === task);
  const remove = (list, matches) => list.splice(list.findIndex(matches), 1);

  test.for([
    ["lost", "a task", everywhere(({ tasks }, call) => remove(tasks, ({ title }) => title === call("create").mark))],
    ["lost", "a comment", everywhere((all, call) => remove(all.comments, ({ text }) => text === call("comment").mark))],
    ["lost", "a label", everywhere((all, call) => taskOf(all, call("label")).labels.splice(0))],
    ["lost", "a claim", everywhere((all, call) => Object.assign(taskOf(all, call("claim")), { holder: "other" }))],
    [
      "lost",
      "a finish",
      (calls, [all]) => calls.push({ kind: "done", task: all.tasks[0].id, outcome: "acknowledged" }),
    ],
    ["doubled", "a task", everywhere(({ tasks }) => tasks.push({ ...tasks.at(-1), id: "another" }))],
    ["doubled", "a comment", everywhere(({ comments }) => comments.push(comments[0]))],
    [
      "doubled",
      "a claim",
      everywhere(({ tasks }, call) => {
        for (const task of tasks) task.holder ??= call("claim").client;
      }),
    ],
    ["phantom", "a finish", everywhere(({ tasks }) => Object.assign(tasks[0], { status: "done" }))],
    ["phantom", "a refused write", (calls) => Object.assign(acknowledged(calls, "create"), { outcome: "refused" })],
    ["phantom", "an invented write", everywhere(({ comments }) => comments.push({ task: "any", text: "invented" }))],
    ["claimed twice", "a task", (calls) => calls.push({ ...acknowledged(calls, "claim"), client: "rival" })],
    ["diverged", "a head", (_, snapshots) => Object.assign(snapshots[7], { head: "1:00" })],
    ["diverged", "a task's number", (_, snapshots) => Object.assign(snapshots[7].tasks[0], { number: "TASK-0" })],
    ["diverged", "a comment", (_, snapshots) => snapshots[7].comments.pop()],
    ["misdated", "a task", everywhere(({ tasks }) => Object.assign(tasks[0], { time: tasks[0].time + 365 * 86_400 }))],
    ["stuck", "a queued write", (_, snapshots) => Object.assign(snapshots[7], { unsent: 1 })],
    [
      "unexpected error",
      "a false alarm",
      (calls) => calls.push({ kind: "list", error: { code: "INTEGRITY_ERROR", message: "" } }),
    ],
  ])("the checker reports a planted fault: %s, %s", ([kind, , plant]) => {
    const { calls, snapshots } = structuredClone(seen);
    plant(calls, snapshots);
    expect(check(calls, snapshots).map((violation) => violation.kind)).toContain(kind);
  });
});
