import { expect, test } from "vitest";
import { encodeJson, randomBytes } from "../support/sdk.ts";
import { testTeam } from "../support/team.ts";
import {
  appended,
  commitOf,
  expectAllAccept,
  expectAllRefuse,
  expectRefusal,
  lastingTeam,
  logOf,
  rechain,
  serving,
  signedBy,
  snapshot,
  sync,
} from "./scene.ts";

const team = await lastingTeam({ owner: "owner", agent: "agent", viewer: "viewer", victim: "member" });
const { owner, agent, viewer, victim } = team;
const { tasks, projects } = owner.client;
await projects.upgrade();
const [{ task_id: live }, { task_id: task }] = [
  await tasks.create({ title: "Live" }),
  await tasks.create({ title: "Trashed" }),
];
await tasks.activity.add(task, { message: "Must survive" });
await sync(victim);
const copy = await snapshot(victim);
await tasks.edit(task, { description: "Must survive too" });
await tasks.delete(task);
for (const device of [agent, viewer]) await sync(device);
const log = await logOf(owner);

const [trash, restore] = [
  { type: "trash", task: live },
  { type: "restore", task, note: { undoes: "it" } },
];
const both = [
  ["trashing", trash],
  ["restore", restore],
];
const landed = async (author, intent, alter) => appended(log, await signedBy(author, log, [intent], alter));

test.each(both)("a %s cannot be invented, altered, replayed or given a lifecycle row", async (_, intent) => {
  const honest = await landed(owner, intent);
  const last = honest.at(-1);
  const withLast = (fields) => rechain(honest.with(-1, { ...last, ...fields }));
  await expectAllAccept(copy, honest);

  await expectAllRefuse(copy, withLast({ signature: randomBytes(64) }), /signature/);
  await expectAllRefuse(copy, withLast({ commit: encodeJson({ ...commitOf(last), time: 1 }) }), /signature/);
  await expectAllRefuse(copy, appended(honest, last), /landed already/);
  await expectAllRefuse(
    copy,
    withLast({ lifecycle: [{ change: 0, task: intent.task, from: "todo", to: "done" }] }),
    /lifecycle/,
  );
});

test.each(both)("a %s cannot be rolled back, or dropped from before a later write", async (_, intent) => {
  const honest = await landed(owner, intent);
  const device = await copy(serving(honest));
  await sync(device);
  const comment = { type: "comment", task: intent === trash ? live : task, comment: live, content: { message: "Hi" } };
  const next = await signedBy(device, honest, [intent === trash ? { type: "restore", task: live } : comment]);
  await expectAllAccept(copy, appended(honest, next));
  await expectAllRefuse(copy, appended(log, next));
  device.network.relay = serving(log);
  await expectRefusal(device, /has verified/);
});

test.each(both)("a %s is refused from an agent or a viewer, and on another version", async (_, intent) => {
  await expectAllRefuse(copy, await landed(agent, intent), /role agent/);
  await expectAllRefuse(copy, await landed(viewer, intent), /role viewer/);
  await expectAllRefuse(copy, await landed(owner, intent, ({ changes }) => changes[0].base--), /is at version/);
});

test("the trash excuses no missing part, so a relay cannot empty it", async () => {
  await expectAllRefuse(copy, log.with(-2, { ...log.at(-2), parts: [null] }), /nobody deleted it/);
  const restored = await landed(owner, restore);
  await expectAllRefuse(copy, restored.with(-1, { ...restored.at(-1), parts: [null] }), /nobody deleted it/);
});

test("a task in the trash takes no other write, and an erasure that lost to a restore does not land", async () => {
  const comment = { type: "comment", task, comment: live, content: { message: "Hi" } };
  await expectAllRefuse(copy, await landed(owner, comment), /in the trash/);
  const erasure = await signedBy(owner, log, [{ type: "delete", task }]);
  await expectAllAccept(copy, appended(log, erasure));
  await expectAllRefuse(copy, appended(await landed(owner, restore), erasure), /is at version/);
});

test("neither change is taken before the raise", async () => {
  team.relay.rulesVersion = 1;
  const { alice } = await testTeam({ alice: "owner" }, { relay: team.relay });
  const { task_id } = await alice.client.tasks.create({ title: "Old" });
  const [old, entries] = [await snapshot(alice), await logOf(alice)];
  expect((await alice.client.projects.list()).projects).toMatchObject([{ rules_version: 1 }]);
  for (const type of ["trash", "restore"])
    await expectAllRefuse(
      old,
      appended(entries, await signedBy(alice, entries, [{ type, task: task_id }])),
      /needs version 2/,
    );
});
