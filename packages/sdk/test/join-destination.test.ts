import { expect, test } from "vitest";
import { testRelay } from "../../../test/support/devices.ts";
import { pair, said, sharingDevice, testTeam, titles } from "../../../test/support/team.ts";

async function start() {
  const { alice, relay } = await testTeam({ alice: "owner" });
  await alice.client.projects.settings({ name: "shop" });
  const place = { root: "/private" };
  const folder = () => ({ root: place.root, inRepository: true, lookup: [place.root] });
  const bob = await sharingDevice(relay, "bob", { folder });
  return {
    alice,
    bob,
    place,
    answer: async () => bob.client.projects.join((await alice.client.projects.invite()).code),
    async finish() {
      await alice.client.sync();
      await bob.client.sync();
    },
    current: async () => (await bob.client.whoami()).project.name,
  };
}

test("joining leaves alone a repository whose commands have used another project", async () => {
  const { alice, bob, answer, finish } = await start();
  await bob.client.tasks.create({ title: "Private" });
  await answer();
  await bob.client.tasks.create({ title: "Meanwhile" });
  expect(said(bob)).toContain("still waiting to be admitted");
  await finish();
  expect(bob.notices.at(-1).next).toMatchObject({ operation: "projects.link", input: { name: "shop" } });
  await bob.client.tasks.create({ title: "Later" });
  expect([await titles(alice), await titles(bob)]).toEqual([[], ["Later", "Meanwhile", "Private"]]);
});

test("it links a repository that had used none, and takes no task there meanwhile", async () => {
  const { bob, place, answer, finish, current } = await start();
  await bob.client.tasks.create({ title: "Private" });
  place.root = "/shop";
  await answer();
  await expect(bob.client.tasks.create({ title: "For the team" })).rejects.toMatchObject({
    next: { input: { project: "default" } },
  });
  await bob.client.tasks.create({ title: "Mine", project: "default" });
  expect(await titles(bob)).toEqual(["Mine", "Private"]);
  await finish();
  expect(await current()).toBe("shop");
  place.root = "/private";
  expect(await current()).toBe("default");
});

test.for([
  ["no project", false],
  ["an empty default", true],
])("someone with %s makes no task until they are in", async ([, hasDefault]) => {
  const { alice, bob, place, answer, finish } = await start();
  if (hasDefault) await titles(bob);
  await answer();
  place.root = "/elsewhere";
  await expect(bob.client.tasks.create({ title: "Early" })).rejects.toMatchObject({ code: "INVALID_STATE" });
  await finish();
  await bob.client.tasks.create({ title: "In time" });
  expect(await titles(alice)).toEqual(["In time"]);
});

test("a link to a default project that is still empty stays", async () => {
  const { bob, answer, finish, current } = await start();
  await bob.client.projects.link("default");
  await answer();
  await finish();
  expect(await current()).toBe("default");
});

test("with a catalog from 0.1.0, which does not say where it was used, no repository is taken over", async () => {
  const { bob, place, answer, finish, current } = await start();
  await bob.client.tasks.create({ title: "Private" });
  await bob.session.updateCatalog((catalog) => delete catalog.unlinkedUse);
  await titles(bob);
  place.root = "/other";
  await answer();
  await finish();
  expect(await current()).toBe("default");
});

test("the board changes no link and no default, whichever command finishes its join", async () => {
  const { bob, answer, finish, current } = await start();
  bob.session.actsOnlyWhenAsked = true;
  await titles(bob);
  await bob.client.projects.create("notes");
  await answer();
  bob.session.actsOnlyWhenAsked = false;
  await finish();
  expect(await current()).toBe("default");
  expect((await bob.client.projects.list()).projects.flatMap(({ folders }) => folders)).toEqual([]);
});

test("after a join on the board, commands say that they still use the own project", async () => {
  const { bob, answer } = await start();
  await bob.client.tasks.create({ title: "Private" });
  bob.session.actsOnlyWhenAsked = true;
  await answer();
  bob.session.actsOnlyWhenAsked = false;
  await bob.client.tasks.create({ title: "Meanwhile" });
  expect(said(bob)).toContain("still waiting to be admitted");
});

test("a newcomer's sync repeats the code that admits an owner", async () => {
  const { alice, bob } = await start();
  const { code } = await alice.client.projects.invite({ role: "owner" });
  const { confirmation_code } = await bob.client.projects.join(code);
  await bob.client.sync();
  expect(said(bob)).toContain(confirmation_code);
});

test("a paired computer uses its account's only project, and founds no other", async () => {
  const alice = await sharingDevice(await testRelay(), "alice");
  await alice.client.projects.create("team");
  const laptop = await pair(alice, "laptop");
  await laptop.client.tasks.create({ title: "From the laptop" });
  expect(await titles(alice, { project: "team" })).toEqual(["From the laptop"]);
  expect((await laptop.client.projects.list()).projects.map(({ name }) => name)).toEqual(["team"]);
});
