import { expect, test } from "vitest";
import { testDevice, testRelay } from "../../../test/support/devices.ts";
import { hostedTeam } from "../../../test/support/hosts.ts";
import { testTeam } from "../../../test/support/team.ts";

const metadataOn = async ({ client }) => (await client.tasks.show("1")).metadata;

test("metadata is merged by key, outlasts other edits, and is undone by key", async () => {
  const { ann, bob } = await testTeam({ ann: "owner", bob: "member" });
  const { tasks } = ann.client;
  await tasks.create({
    title: "A",
    description: "Text",
    metadata: { keep: [], gone: 1, deep: { a: null }, none: null },
  });
  await tasks.edit("1", { metadata: { gone: null, one: "", two: 2, keep: undefined } });
  await bob.client.tasks.edit("1", { description: "New", metadata: { two: 22 } });
  expect(await metadataOn(ann)).toEqual({ keep: [], deep: { a: null }, one: "", two: 22 });
  expect((await tasks.edit("1", { metadata: { two: 22 } })).version).toBe(3);
  expect((await tasks.history("1")).history[1].changes).toEqual([{ field: "metadata", old: null, new: null }]);

  expect((await tasks.undo()).tasks[0].undo.kept).toEqual(["metadata"]);
  await tasks.restore("1", { toVersion: 1 });
  const [listed] = (await tasks.list({ full: true })).tasks;
  expect([listed.description, listed.metadata]).toEqual(["Text", { keep: [], gone: 1, deep: { a: null }, two: 22 }]);
});

test("what is too large, or is not JSON, is refused", async () => {
  const { tasks } = (await testDevice(await testRelay())).client;
  await tasks.create({ title: "A", metadata: { half: "x".repeat(3000) } });
  const edit = (metadata) => expect(tasks.edit("1", { metadata })).rejects;
  await edit({ more: "x".repeat(3000) }).toMatchObject({ code: "LIMIT_EXCEEDED", field: "metadata" });
  const loop = {};
  loop.self = loop;
  for (const metadata of [[1], "text", { at: new Date() }, { n: Number.NaN }, { n: 1n }, loop])
    await edit(metadata).toMatchObject({ code: "USAGE", field: "metadata" });
  expect((await tasks.edit("1", { metadata: { half: null } })).metadata).toBeUndefined();
});

test("offline writers, and the two sides of a fork, keep each other's keys", async () => {
  const { ann, bob, host } = await hostedTeam({ ann: "owner", bob: "member" });
  await ann.client.tasks.create({ title: "A", metadata: { shared: 0, old: 0 } });
  await bob.client.sync();
  const backup = await host.backup();
  await ann.client.tasks.edit("1", { metadata: { ann: 1 } });
  await host.restore(backup);
  await bob.client.tasks.edit("1", { metadata: { bob: 1 } });
  await ann.client.sync({ repair: true });
  await bob.client.sync({ repair: true });
  expect(await metadataOn(ann)).toEqual({ shared: 0, old: 0, ann: 1, bob: 1 });

  const { cat, dan } = await testTeam({ cat: "owner", dan: "member" });
  await cat.client.tasks.create({ title: "A", metadata: { shared: 0, old: 0 } });
  await dan.client.sync();
  dan.network.online = false;
  // It sends back all that it read, as apps do.
  await dan.client.tasks.edit("1", { metadata: { shared: 0, old: null, dan: 1 } });
  await cat.client.tasks.edit("1", { metadata: { shared: 1, cat: 1 } });
  dan.network.online = true;
  await dan.client.sync();
  expect(await metadataOn(cat)).toEqual({ shared: 1, cat: 1, dan: 1 });
});
