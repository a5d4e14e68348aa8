import { createSigner, hashBytes, open, randomBytes, randomKey, toHex } from "@openmates/crypto";
import { unwrapKey, wrapKey } from "@openmates/crypto/wrap";
import {
  certifyDevice,
  decodeCommit,
  encodePlace,
  epochCommitment,
  partSlots,
  partsByChange,
  rowKey,
  signCommit,
  signWrapKey,
  subjectKey,
  subjectOf,
  wrapPlace,
} from "@openmates/protocol";
import { expect, test } from "vitest";
import { testDevice } from "../../../test/support/devices.ts";
import { admit, force, testTeam, titles } from "../../../test/support/team.ts";
import { placeOf } from "../src/replica/view.ts";

/** Every part of the relay's whole log that a device's seed and all the keys it ever had will open, as text. */
async function readableBy({ session }, insider) {
  const project = await insider.session.project();
  const { entries } = await (await project.connect()).transport.pull(project.id, 0);
  const changes = entries.flatMap((entry) => {
    const commit = decodeCommit(entry.commit);
    const parts = partsByChange(commit, entry.parts);
    return commit.changes.map((change, index) => ({
      change,
      epoch: change.epoch ?? commit.epoch,
      parts: parts[index],
    }));
  });
  const keys = [...session.device.epochKeys.values()];
  const texts = [];
  for (const { change, epoch, parts } of changes) {
    for (const [slot, { purpose }] of partSlots(change).entries()) {
      if (purpose === "wrap") {
        const key = await unwrapKey(
          session.device.wrapSeed(),
          wrapPlace(project.id, epoch, session.device.id),
          parts[slot],
        );
        if (key) keys.push(key);
        continue;
      }
      const place = encodePlace(placeOf(project.id, epoch, change, purpose));
      const opened = keys.map((key) => open(subjectKey(key, project.id, subjectOf(change)), place, parts[slot]));
      texts.push(...opened.filter(Boolean).map((bytes) => Buffer.from(bytes).toString()));
    }
  }
  return texts.join("\n");
}

test.for(["is removed", "leaves"])(
  "a member who %s opens nothing new, with every old key and the whole log",
  async (how) => {
    const { alice, bob } = await testTeam({ alice: "owner", bob: "member" });
    await alice.client.tasks.create({ title: "OLD title", description: "OLD body" });
    await alice.client.tasks.activity.add("1", { message: "OLD comment" });
    await titles(bob);
    await (how === "leaves" ? bob.client.projects.leave() : alice.client.projects.remove("bob"));
    await alice.client.tasks.activity.add("1", { message: "NEW comment" });
    await alice.client.tasks.edit("1", { title: "NEW title", description: "NEW body" });
    await alice.client.tasks.create({ title: "NEW task" });
    await titles(bob);

    const found = async (reader) => new Set((await readableBy(reader, alice)).match(/(OLD|NEW) \w+/g));
    expect(await found(bob)).toEqual(new Set(["OLD title", "OLD body", "OLD comment"]));
    expect((await found(alice)).size).toBe(7);
  },
);

/** Starts an epoch by hand. It passes on no earlier key, and wraps rubbish to the devices in `cheated`. */
async function crookedEpoch({ session }, { cheated = [], commitment = undefined } = {}) {
  const project = await session.project();
  await project.sync();
  const key = randomKey();
  const signed = await project.local.read(async (view) => {
    const epoch = (await view.state()).epoch + 1;
    const [wraps, parts] = [[], []];
    for (const device of Object.values(await view.log.row(rowKey.roster)).flatMap(({ devices }) => devices)) {
      const { change } = await view.log.event("log", (await view.log.row(rowKey.device(device))).addedAt);
      const given = cheated.some((victim) => victim.session.device.id === device) ? randomKey() : key;
      parts.push(await wrapKey(Buffer.from(change.proof.wrapKey, "hex"), wrapPlace(project.id, epoch, device), given));
      wraps.push({ device, wrap: hashBytes(parts.at(-1)) });
    }
    const start = {
      type: "epoch.start",
      epoch,
      commitment: commitment ?? epochCommitment(key, project.id, epoch),
      wraps,
    };
    const author = { project: project.id, account: view.account, device: session.device.id, time: session.now() };
    const commit = { ...author, seen: await view.log.head(), epoch, intent: toHex(randomBytes(16)), changes: [start] };
    return signCommit(session.device.signer(), commit, parts);
  });
  expect((await (await project.connect()).transport.push(project.id, signed, 0)).refusal).toBeUndefined();
}

test("a member who withholds earlier keys does not cut newcomers off from history", async () => {
  const { relay, alice, mallory } = await testTeam({ alice: "owner", mallory: "viewer" });
  await alice.client.tasks.create({ title: "History" });
  await crookedEpoch(mallory);
  const newcomer = await testDevice(relay);
  await admit(alice, newcomer);
  expect(await titles(newcomer)).toEqual(["History"]);
});

test("a member who hands out different keys stalls nobody, and all end up reading everything", async () => {
  const { alice, bob, vera, mallory } = await testTeam({
    alice: "owner",
    bob: "member",
    vera: "viewer",
    mallory: "viewer",
  });
  await crookedEpoch(mallory, { cheated: [alice] });
  await bob.client.tasks.create({ title: "One" });
  await crookedEpoch(mallory, { cheated: [vera] });
  await alice.client.tasks.create({ title: "Two" });
  for (const member of [alice, bob, vera]) expect(await titles(member)).toEqual(["One", "Two"]);
  await crookedEpoch(mallory, { cheated: [alice, bob, vera] });
  await vera.client.sync();
  await bob.client.tasks.create({ title: "Three" });
  expect(await titles(vera)).toEqual(["One", "Three", "Two"]);
});

test("a commitment copied from another project does not draw that project's key into this one", async () => {
  const { alice, mallory } = await testTeam({ alice: "owner", mallory: "member" });
  await alice.client.projects.create("private");
  const other = await alice.session.project("private");
  const { commitment } = await other.local.read(({ log }) => log.row(rowKey.epoch(1)));
  await crookedEpoch(mallory, { commitment });
  await alice.client.tasks.create({ title: "Shared" });
  expect(await (await alice.session.project()).local.read(({ keys }) => keys.get(2))).toBeUndefined();
  expect(await titles(mallory)).toEqual(["Shared"]);
});

test("a device with an unusable wrap key does not stop a removal", async () => {
  const { alice, mallory } = await testTeam({ alice: "owner", bob: "member", mallory: "viewer" });
  const { account, proof } = await mallory.session.catalog();
  const [signer, wrapKey] = [createSigner(randomKey()), "ff".repeat(1216)];
  const chain = [certifyDevice(mallory.session.device.signer(), account, signer.publicKey)];
  await force(mallory, [
    { type: "device", proof: { ...proof, chain, wrapKey, wrapKeySignature: signWrapKey(signer, account, wrapKey) } },
  ]);
  await alice.client.projects.remove("bob");
  await alice.client.tasks.create({ title: "Goes on" });
  expect(await titles(mallory)).toEqual(["Goes on"]);
});
