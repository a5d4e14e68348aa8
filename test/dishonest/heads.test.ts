import { describe, expect, test } from "vitest";
import { testRelay } from "../support/devices.ts";
import { signHead } from "../support/sdk.ts";
import { said, testTeam, titles } from "../support/team.ts";
import { logOf } from "./scene.ts";

const MINUTE = 60_000;
const YEAR = 365 * 24 * 60 * MINUTE;
const NONSENSE = "ab".repeat(32);

/** A team whose devices each have a clock that the test can move. */
async function clockedTeam(roles) {
  const skews = Object.fromEntries(Object.keys(roles).map((name) => [name, 0]));
  const team = await testTeam(roles, { services: (name) => ({ now: () => Date.now() + skews[name] }) });
  const { id } = await team.alice.session.project();
  const minutePasses = () => {
    for (const name of Object.keys(skews)) skews[name] += MINUTE;
  };
  return { ...team, id, skews, minutePasses };
}

/** Another relay that holds the first `length` entries, as one restored from a backup would. */
async function copyOf(device, length = undefined) {
  const [relay, { id }] = [await testRelay(), await device.session.project()];
  await relay.extend(
    { device: device.session.device.id, signedUp: true },
    id,
    (await logOf(device)).slice(0, length),
    true,
  );
  return relay;
}

const signedBy = ({ session }, id, head) => signHead(session.device.signer(), id, head, session.now());
const headOf = async (device, id) => signedBy(device, id, await (await device.session.project()).head());

/** Has the relay put these among the heads that it shows `device`. */
function slipIn(device, ...heads) {
  device.network.alter = (_method, reply) => (reply?.heads ? { ...reply, heads: [...heads, ...reply.heads] } : reply);
}

async function states({ client }) {
  return Object.fromEntries((await client.projects.heads()).devices.map(({ name, state }) => [name, state]));
}

const refusal = (message) => ({ code: "INTEGRITY_ERROR", message: expect.stringMatching(message) });

describe("a relay that passes on a head that is not in the log it shows", () => {
  test("a fork is caught by an everyday command, stays caught, and ends with its repair", async () => {
    const { relay, alice, bob, id, minutePasses } = await clockedTeam({ alice: "owner", bob: "member" });
    bob.network.relay = await copyOf(alice);
    await alice.client.tasks.create({ title: "Hers" });
    await bob.client.tasks.create({ title: "His" });
    slipIn(bob, await headOf(alice, id));
    minutePasses();

    const caught = refusal(/^alice's device [0-9a-f]{8} has signed another entry \d+ than the relay has shown/);
    await expect(bob.client.tasks.list()).rejects.toMatchObject(caught);
    slipIn(bob);
    await expect(bob.client.tasks.create({ title: "More" })).rejects.toMatchObject(caught);
    await expect(bob.client.verify()).rejects.toMatchObject(caught);
    expect(await states(bob)).toEqual({ alice: "disputed", bob: "confirmed" });

    expect(alice.network.relay).toBe(relay);
    alice.network.relay = bob.network.relay;
    await alice.client.sync({ repair: true });
    expect(await titles(bob)).toEqual(["Hers", "His"]);
    expect(await states(bob)).toEqual({ alice: "confirmed", bob: "confirmed" });
  });

  test("a hidden removal is caught before anything more is sealed, until the relay supplies it", async () => {
    const { relay, alice, bob, id, minutePasses } = await clockedTeam({ alice: "owner", bob: "member", eve: "member" });
    bob.network.relay = await copyOf(alice);
    const { length } = await logOf(bob);
    await alice.client.projects.remove("eve");
    slipIn(bob, await headOf(alice, id));
    minutePasses();

    const caught = refusal(/^alice's device \w+ has signed entry \d+, which the relay does not supply/);
    await expect(bob.client.tasks.create({ title: "Secret" })).rejects.toMatchObject(caught);
    expect(await logOf(bob)).toHaveLength(length);

    bob.network.relay = relay;
    await bob.client.tasks.create({ title: "Secret" });
  });

  test("a head that the relay made up, or took from another project, blames nobody else", async () => {
    const { alice, bob, id } = await clockedTeam({ alice: "owner", bob: "member" });
    const real = await headOf(alice, id);
    for (const head of [{ ...real, hash: NONSENSE }, signedBy(alice, NONSENSE, { seq: 2, hash: NONSENSE })]) {
      slipIn(bob, head);
      await expect(bob.client.sync()).rejects.toMatchObject(refusal(/^The relay shows a head that its device never/));
    }
    slipIn(bob);
    await bob.client.sync();
  });

  test("a viewer who signs nonsense is named, and locks nobody out for good", async () => {
    const { alice, bob, eve, id } = await clockedTeam({ alice: "owner", bob: "member", eve: "viewer" });
    const nonsense = (seq) => signedBy(eve, id, { seq, hash: NONSENSE });
    for (const device of [alice, bob]) {
      slipIn(device, nonsense(Number.MAX_SAFE_INTEGER));
      const next = { or: { operation: "sync", input: { ignoreHeads: true } } };
      await expect(device.client.sync()).rejects.toMatchObject({ ...refusal(/^eve's device/), next });
    }

    await alice.client.sync({ ignoreHeads: true });
    expect(said(alice)).toContain("no longer stops for heads that are signed by eve");
    slipIn(alice, nonsense(2), nonsense(99));
    await alice.client.sync();
    expect(await states(alice)).toMatchObject({ eve: "disputed" });
    await alice.client.projects.remove("eve");
    await bob.client.tasks.create({ title: "At work again" });

    slipIn(alice, nonsense(2), signedBy(bob, id, { seq: 2, hash: NONSENSE }));
    await expect(alice.client.sync()).rejects.toMatchObject(refusal(/^bob's device [^.]+\. Either/));
  });
});

describe("whoever removes a member", () => {
  test("sees who has taken that in, and a relay cannot fake that or take it back", async () => {
    const roles = { alice: "owner", bob: "viewer", carol: "member", eve: "member" };
    const { alice, bob, carol, id } = await clockedTeam(roles);
    carol.network.relay = await copyOf(alice);
    expect((await alice.client.projects.remove("eve")).unconfirmed).toEqual(["bob", "carol"]);

    // The first command learns of the removal, and the second signs for it.
    await titles(bob);
    await titles(bob);
    await carol.client.sync();
    slipIn(alice, { ...(await headOf(alice, id)), device: carol.session.device.id });
    const seen = { alice: "confirmed", bob: "confirmed", carol: "waiting" };
    expect(await states(alice)).toEqual(seen);

    alice.network.alter = (_method, reply) => (reply?.heads ? { ...reply, heads: [] } : reply);
    expect(await states(alice)).toEqual(seen);
    alice.network.online = false;
    expect(await alice.client.projects.heads()).toMatchObject({ relay: "unreachable", removal: { name: "eve" } });
    expect(await states(alice)).toEqual(seen);
  });

  test("has it confirmed by one sync, by a watcher, and by a write where the relay keeps no heads", async () => {
    const roles = { alice: "owner", bob: "member", carol: "member", dan: "member", eve: "member" };
    const { relay, alice, bob, carol, dan } = await clockedTeam(roles);
    const watch = (await carol.session.project()).watch();
    await watch.next();
    await alice.client.projects.remove("eve");
    await bob.client.sync();
    await expect.poll(() => states(alice), { timeout: 20_000 }).toMatchObject({ bob: "confirmed", carol: "confirmed" });
    await watch.return();

    const pull = relay.pull.bind(relay);
    relay.pull = (caller, project, after) => pull(caller, project, after);
    await dan.client.sync();
    expect(await alice.client.projects.heads()).toMatchObject({ relay: "too_old" });
    expect(await states(alice)).toMatchObject({ dan: "waiting" });
    await dan.client.tasks.create({ title: "Written" });
    expect(await states(alice)).toMatchObject({ dan: "confirmed" });
  });
});

describe("an honest relay raises no alarm", () => {
  test("it keeps no nonsense, nobody's head but the caller's, and nothing of a removed device's", async () => {
    const { relay, alice, bob, eve, id } = await clockedTeam({ alice: "owner", bob: "member", eve: "viewer" });
    const publish = async ({ session }, own) =>
      (await relay.pull({ device: session.device.id }, id, 0, { heads: { own, most: 9 } })).heads;
    await alice.client.tasks.create({ title: "News" });
    const { seq, hash } = await headOf(alice, id);
    const before = await publish(eve, await headOf(eve, id));
    expect(before).toHaveLength(3);

    await publish(eve, signedBy(eve, id, { seq, hash: NONSENSE }));
    await publish(eve, signedBy(eve, id, { seq: seq + 1, hash }));
    await publish(eve, { ...signedBy(eve, id, { seq, hash }), time: 1 });
    await publish(eve, signedBy(bob, id, { seq, hash }));
    await publish(eve, signedBy(eve, id, (await logOf(alice))[0]));
    expect(await publish(eve, await headOf(eve, id))).toEqual(before);

    await alice.client.projects.remove("eve");
    expect(await publish(eve, signedBy(eve, id, { seq, hash }))).toEqual([]);
    await Promise.all([alice, bob, eve].map(({ client }) => client.sync()));
  });

  test("not when it is restored from a backup, repaired, or left for another, whatever the clocks say", async () => {
    const { alice, bob, carol, skews, minutePasses } = await clockedTeam({
      alice: "owner",
      bob: "member",
      carol: "member",
    });
    const restored = await copyOf(alice);
    skews.alice += YEAR;
    await alice.client.tasks.create({ title: "Lost" });
    for (const { client } of [alice, carol, carol]) await client.sync();
    skews.alice -= YEAR;
    skews.carol -= YEAR;

    for (const { network } of [alice, bob, carol]) network.relay = restored;
    await expect(alice.client.sync()).rejects.toMatchObject(refusal(/The log ends before it/));
    await bob.client.sync();
    await bob.client.tasks.create({ title: "Since" });
    await expect(carol.client.sync()).rejects.toMatchObject(refusal(/another history than this device/));
    await bob.client.sync();
    await alice.client.sync({ repair: true });
    minutePasses();
    for (const device of [bob, carol, alice, bob]) expect(await titles(device)).toEqual(["Lost", "Since"]);

    const moved = await copyOf(alice);
    for (const { network } of [alice, bob, carol]) network.relay = moved;
    for (const { client } of [bob, carol]) await client.sync();
    const { devices, head } = await alice.client.projects.heads();
    expect(devices.map(({ entry }) => entry)).toEqual(Array(3).fill(Number.parseInt(head, 10)));
  });
});

test("everyday commands make no call for heads, and sign one only once a minute", async () => {
  const { alice, minutePasses } = await clockedTeam({ alice: "owner", bob: "member" });
  await alice.client.sync();
  const calls = [];
  alice.network.alter = (method, reply) => {
    calls.push(reply?.heads ? `${method} with heads` : method);
    return reply;
  };
  await titles(alice);
  minutePasses();
  await alice.client.tasks.create({ title: "One" });
  await titles(alice);
  expect(calls).toEqual(["pull", "pull with heads", "push", "pull"]);
});
