import { expect, test } from "vitest";
import { openEmbeddedRelay } from "../../packages/relay/src/embedded.ts";
import { atEnd } from "../support/scratch.ts";
import { encodeJson } from "../support/sdk.ts";
import { testTeam } from "../support/team.ts";
import {
  appended,
  commitOf,
  expectAllAccept,
  expectAllRefuse,
  expectRefusal,
  headOf,
  logOf,
  rechain,
  serving,
  signedBy,
  snapshot,
  sync,
} from "./scene.ts";

const relay = Object.assign(await openEmbeddedRelay(":memory:"), { rulesVersion: 1 });
atEnd(() => relay.close());
const { owner, member, victim } = await testTeam({ owner: "owner", member: "member", victim: "member" }, { relay });
const { task_id: task } = await owner.client.tasks.create({ title: "First" });
await Promise.all([sync(member), sync(victim)]);
const behind = await snapshot(victim);
const before = await logOf(owner);

const plain = (...changes) => changes.map((change) => ({ type: "change", change }));
const raise = (version) => ({ type: "log.rules", version });
const trash = { type: "task.trash", task, base: 1 };
const followedBy = async (entries, author, ...changes) =>
  appended(entries, await signedBy(author, entries, plain(...changes)));

const ownerBefore = await snapshot(owner);
relay.rulesVersion = 2;
await owner.client.projects.upgrade();
const raised = await logOf(owner);
await owner.client.tasks.delete("1");
const log = await logOf(owner);
const at = before.length;
await sync(victim);
const current = await snapshot(victim);

test("the honest raise is accepted, with what it allows", () => expectAllAccept(behind, log));

test("its version cannot be changed, to lower the rules or to send the user looking for an upgrade", async () => {
  for (const version of [1, 3]) {
    const commit = encodeJson({ ...commitOf(log[at]), changes: [raise(version)] });
    const forged = rechain(log.with(at, { ...log[at], commit }));
    await expectAllRefuse(behind, forged.slice(0, at + 1));
    await expectAllRefuse(behind, forged);
  }
});

test("it cannot be dropped, put later, replayed or rolled back", async () => {
  await expectAllRefuse(behind, rechain(log.toSpliced(at, 1)));
  await expectAllRefuse(behind, rechain([...before, log[at + 1], log[at]]));
  await expectAllRefuse(behind, rechain([...log, log[at]]), /landed already/);
  await expectRefusal(await current(serving(before)), /ends before it/);
});

test("a member cannot make one, even with the relay's help", async () => {
  await expectAllRefuse(behind, await followedBy(before, member, raise(2)), /role member/);
  await expectAllRefuse(behind, await followedBy(raised, member, raise(3)), /role member/);
});

test("nor can an owner use a new kind of change before it or beside it, or go back", async () => {
  await expectAllRefuse(behind, await followedBy(before, owner, trash), /needs version 2/);
  await expectAllRefuse(behind, await followedBy(before, owner, raise(2), trash), /needs version 2/);
  await expectAllRefuse(behind, await followedBy(raised, owner, raise(1)), /only goes up/);
  await expectAllRefuse(behind, await followedBy(raised, owner, trash, raise(3)), /stands alone/);
});

test("an owner's raise past this build asks for an upgrade, whatever follows it", async () => {
  const newer = await followedBy(log, owner, raise(3));
  const device = await current(serving(rechain([...newer, { ...log[at], commit: encodeJson({ unknown: true }) }])));

  await expect(sync(device)).rejects.toMatchObject({ code: "UPGRADE_REQUIRED" });
});

test("a relay cannot say that an upgrade landed when it did not", async () => {
  const push = async () => ({ head: headOf(before), entries: [] });
  const device = await ownerBefore({ ...serving(before), rulesVersion: 2, push });

  await expectRefusal(device, /not in its log/, () => device.client.projects.upgrade());
});
