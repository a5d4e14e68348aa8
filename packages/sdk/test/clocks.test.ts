import { fail } from "@openmates/protocol";
import { expect, onTestFinished, test } from "vitest";
import { testDevice } from "../../../test/support/devices.ts";
import { pair, said, testTeam, titles } from "../../../test/support/team.ts";
import { openEmbeddedRelay } from "../../relay/src/embedded.ts";
import { putSlot, readSlot } from "../src/index.ts";

const [HOUR, DAY] = [3600, 86_400];
const YEAR = 365 * DAY;

/** `clock.alice = YEAR` puts her clock ahead. `clock.all` moves every clock, the relay's too. */
async function team(roles = { alice: "owner", bob: "member" }) {
  const clock = { all: 0 };
  const start = Math.floor(Date.now() / 1000);
  const read = (name) => () => (start + clock.all + (clock[name] ?? 0)) * 1000;
  const relay = await openEmbeddedRelay(":memory:", { now: read("relay") });
  onTestFinished(() => relay.close());
  const devices = await testTeam(roles, { relay, services: (name) => ({ now: read(name) }) });
  return { ...devices, clock, start };
}

const tokensOf = async ({ client }) => (await client.tokens.list()).tokens.map(({ name }) => name);

test.for([
  ["alice", YEAR],
  ["bob", YEAR],
  ["alice", 2 * DAY],
  ["bob", -YEAR],
])("a write that %s queued %i seconds off lands, at a sound time, and ends no token", async ([name, off]) => {
  const { clock, start, ...devices } = await team();
  const [{ alice }, writer] = [devices, devices[name]];
  await alice.client.tokens.create({ name: "ci", expires: "1d" });
  await writer.client.sync();
  // A relay turns away a clock that is so far from its own.
  [clock[name], writer.network.online] = [off, false];
  await writer.client.tasks.create({ title: "Misdated" });
  [clock[name], writer.network.online, clock.all] = [0, true, HOUR];

  expect((await writer.client.sync()).projects[0]).toMatchObject({ queued: 0, rejected: [] });
  expect((await alice.client.tasks.show("1")).created_at).toBe(off > 0 ? start + HOUR : start);
  expect(await tokensOf(alice)).toEqual(["ci"]);
  await alice.client.verify();
});

test("a queued write keeps a time that can be true", async () => {
  const { bob, clock, start } = await team();
  [clock.all, bob.network.online] = [HOUR, false];
  await bob.client.tasks.create({ title: "On a train" });
  [clock.all, bob.network.online] = [DAY, true];
  expect((await bob.client.tasks.show("1")).created_at).toBe(start + HOUR);
});

test("a write is not called refused when the relay turns the clock away after taking it", async () => {
  const { alice, bob } = await team();
  const turnAwayAfterPush = () => {
    let isWrong = false;
    bob.network.alter = (method, reply) => {
      isWrong ||= method === "push";
      return isWrong ? fail("UNAUTHORIZED", "This computer's clock is wrong.") : reply;
    };
  };
  turnAwayAfterPush();
  expect(await bob.client.tasks.create({ title: "Once" })).toMatchObject({ pending: true });
  turnAwayAfterPush();
  await expect(bob.client.tasks.claim()).rejects.toThrow("It may have landed");
  expect(await titles(alice)).toEqual(["Once"]);
});

test("a leap that the relay shares ends no token until the clock has run on for a day", async () => {
  const { alice, clock } = await team();
  await alice.client.tokens.create({ name: "ci" });
  for (const all of [YEAR, YEAR + HOUR, 0, YEAR]) {
    clock.all = all;
    await alice.client.tasks.create({ title: "Any" });
    await alice.client.sync();
    expect(await tokensOf(alice)).toEqual(["ci"]);
  }
  clock.all = YEAR + DAY;
  await alice.client.sync();
  expect(await tokensOf(alice)).toEqual([]);
});

test.for([
  ["a year ahead, with the relay out of reach", YEAR, "RELAY_UNREACHABLE"],
  ["a year ahead, like the relay's", YEAR, undefined],
  ["two days ahead, which the relay turns away", 2 * DAY, "UNAUTHORIZED"],
  ["a year behind", -YEAR, "RELAY_UNREACHABLE"],
])("an invitation and its answer outlast clocks that are %s", async ([, off, refusal]) => {
  const { relay, alice, clock, start } = await team({ alice: "owner" });
  const carol = await testDevice(relay, { now: () => (start + (clock.alice ?? 0)) * 1000 });
  await carol.client.tasks.list();
  await alice.client.tasks.create({ title: "Shared" });
  await carol.client.projects.join((await alice.client.projects.invite()).code, { name: "carol" });
  clock.alice = off;
  for (const { network, session } of [alice, carol]) {
    network.alter = (_, reply) => (refusal ? fail(refusal, "No.") : reply);
    await session.attend();
    network.alter = (_, reply) => reply;
  }
  expect(said(alice)).not.toMatch(/expired|joined/);
  clock.alice = 0;
  expect((await alice.client.projects.members()).members).toHaveLength(2);
  expect(await titles(carol)).toEqual(["Shared"]);
});

test("a code that was made a year ahead does not last a year", async () => {
  const { alice, clock } = await team({ alice: "owner" });
  clock.all = YEAR;
  await alice.client.projects.invite();
  clock.all = 0;
  expect((await alice.client.projects.invites()).invites).toEqual([]);
});

test("a change of devices that was put off by a clock a year ahead is taken up again", async () => {
  const { alice, start } = await team({ alice: "owner" });
  await pair(alice, "laptop");
  await alice.session.updateCatalog((catalog) => Object.assign(catalog, { reconcileAt: start + YEAR }));
  expect((await alice.session.attend()).reconcileAt).toBeUndefined();
});

test("what was done a year ahead takes its place by the log, in lists, counts and quiet claims", async () => {
  const { alice, clock, start } = await team({ alice: "owner" });
  const { tasks } = alice.client;
  for (const title of ["Before", "Ahead", "After", "Claimed"]) await tasks.create({ title });
  await tasks.done("1");
  clock.all = YEAR;
  await tasks.done("2");
  await tasks.claim("4");
  clock.all = 4 * DAY;
  await tasks.done("3");

  const order = ["After", "Ahead", "Before"];
  const titlesOf = (list) => list.tasks.map(({ title }) => title);
  const done = { status: ["done"], sort: "updated" };
  expect(titlesOf(await tasks.list(done))).toEqual(order);
  for (const [offset, title] of order.entries())
    expect(titlesOf(await tasks.list({ ...done, limit: 1, offset }))).toEqual([title]);
  expect(titlesOf((await tasks.board({ status: ["done"], recent: true })).columns[0])).toEqual(order);
  expect((await tasks.stats({ days: 1 })).finished).toMatchObject([{ people: 1 }]);
  expect((await tasks.show("4")).quiet_since).toBe(start);
});

test("a slot's number comes back with the clock", async () => {
  const { alice, clock, start } = await team({ alice: "owner" });
  const project = await alice.session.project();
  for (const off of [YEAR, 0, 0]) {
    clock.alice = off;
    await putSlot(project, "beat", {});
  }
  expect(await readSlot(project, "beat")).toMatchObject([{ number: start * 1000 + 1 }]);
});
