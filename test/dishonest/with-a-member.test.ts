import { randomUUID } from "node:crypto";
import { describe, expect, test } from "vitest";
import { wrapKey } from "../../packages/crypto/src/wrap.ts";
import { Device } from "../../packages/sdk/src/replica/device.ts";
import { placeOf } from "../../packages/sdk/src/replica/view.ts";
import { testDevice } from "../support/devices.ts";
import {
  certifyDevice,
  encodePlace,
  fromHex,
  hashBytes,
  randomBytes,
  randomKey,
  seal,
  signWrapKey,
  subjectOf,
  utf8,
  wrapPlace,
} from "../support/sdk.ts";
import { testTeam } from "../support/team.ts";
import {
  appended,
  expectAllAccept,
  expectAllRefuse,
  expectRefusal,
  lastingTeam,
  logOf,
  serving,
  signedBy,
  snapshot,
  sync,
} from "./scene.ts";

const accountOf = async ({ session }) => (await session.catalog()).account;
const change = (change) => ({ type: "change", change });
const create = (title) => ({ type: "create", task: randomUUID(), status: "todo", assignee: null, card: { title } });

/** The intent by which `holder` adds a new device to its own account. */
async function newDeviceOf({ session }) {
  const { account, proof } = await session.catalog();
  const device = new Device(randomKey());
  const chain = [...proof.chain, certifyDevice(session.device.signer(), account, device.id)];
  return {
    device,
    intent: { type: "device", proof: { ...(await device.prove(proof.first)), first: proof.first, chain } },
  };
}

describe("a relay that lets a member break the rules", async () => {
  const roles = {
    owner: "owner",
    member: "member",
    agent: "agent",
    viewer: "viewer",
    gone: "member",
    victim: "member",
  };
  const team = await lastingTeam(roles);
  const { owner, member, agent, viewer, gone, victim } = team;
  const { task_id: task } = await owner.client.tasks.create({ title: "Work", status: "awaiting_approval" });
  const { entry_id: comment } = await owner.client.tasks.activity.add(task, { message: "The owner's" });
  await sync(gone);
  const oldMember = await (await snapshot(member))(team.relay);
  await owner.client.projects.remove("gone");
  const { token } = await owner.client.tokens.create({ role: "member", expires: "1d" });
  const ci = await testDevice(team.relay, { token });
  for (const device of [owner, member, agent, viewer, victim, ci]) await sync(device);
  const copy = await snapshot(victim);
  const log = await logOf(owner);
  const ownersAccount = await accountOf(owner);
  const landed = async (...signing) => appended(log, await signedBy(signing[0], log, ...signing.slice(1)));

  test.each([
    ["a viewer's task", viewer, create("Mine"), member, /role viewer/],
    ["a viewer's edit", viewer, { type: "edit", task, set: { title: "Mine" } }, agent, /role viewer/],
    [
      "a viewer's comment",
      viewer,
      { type: "comment", task, comment: randomUUID(), content: { message: "Mine" } },
      agent,
      /role viewer/,
    ],
    ["an agent's approval", agent, { type: "edit", task, action: "approve", status: "done" }, member, /cannot approve/],
    ["an agent's done", agent, { type: "edit", task, status: "done" }, member, /cannot approve/],
    ["an agent's deletion", agent, { type: "delete", task }, member, /role agent/],
    ["a removed member's write", gone, create("Mine"), member, /no longer a member/],
    ["a write under the old epoch", oldMember, create("Mine"), member, /key has changed/],
    ["a member's change of policy", member, change({ type: "log.policy", review: false }), owner, /role member/],
    [
      "a member's deletion of another's comment",
      member,
      change({ type: "comment.delete", task, comment }),
      owner,
      /author/,
    ],
    [
      "a member's change of another's name",
      member,
      { type: "record", kind: "profile", id: ownersAccount, value: { name: "Other" } },
      owner,
      /cannot change this profile/,
    ],
  ])("%s is refused", async (_, offender, intent, entitled, reason) => {
    await expectAllRefuse(copy, await landed(offender, [intent]), reason);
    await expectAllAccept(copy, await landed(entitled, [intent]));
  });

  test("so is a member's own promotion, and an assignment with no grant", async () => {
    const promotion = change({ type: "member.role", account: await accountOf(member), role: "owner" });
    await expectAllRefuse(copy, await landed(member, [promotion]), /role member/);
    await expectAllRefuse(copy, await landed(member, [{ type: "edit", task, assignee: { ai: "codex" } }]), /until it/);
  });

  test("so is a commit in another member's name", async () => {
    const as = (names) => landed(member, [create("From the owner")], (commit) => Object.assign(commit, names));
    await expectAllRefuse(copy, await as({ account: ownersAccount }), /not a member/);
    await expectAllRefuse(copy, await as({ account: ownersAccount, device: owner.session.device.id }), /signature/);
  });

  test("a member's signature vouches for nobody else's commits, and for no change of members or keys", async () => {
    const unsigned = async (author, intent) =>
      appended(log, { ...(await signedBy(author, log, [intent])), signature: randomBytes(64) });
    const vouchedBy = async (voucher, entries) => appended(entries, await signedBy(voucher, entries, [create("Next")]));
    const forged = await unsigned(owner, create("Forged"));
    await expectAllRefuse(copy, await vouchedBy(member, forged), /signature/);
    // The owner's own next commit does not help if it was made before the forgery.
    await expectAllRefuse(copy, appended(forged, await signedBy(owner, log, [create("Next")])), /signature/);
    const policy = await unsigned(owner, change({ type: "log.policy", review: false }));
    await expectAllRefuse(copy, await vouchedBy(owner, policy), /signature/);

    // A device may vouch for its own content, which it could as well have signed. Only verify looks closer.
    const own = await vouchedBy(owner, forged);
    await expectAllAccept(copy, own);
    const device = await copy(serving(own));
    await expectRefusal(device, /signature/, () => device.client.verify());
  });

  test("a member cannot add a device to another's account, with or without a certificate", async () => {
    const { intent } = await newDeviceOf(owner);
    await expectAllRefuse(copy, await landed(member, [intent]), /account's own devices/);
    await expectAllAccept(copy, await landed(owner, [intent]));
    intent.proof.chain[0].signature = "00".repeat(64);
    await expectAllRefuse(copy, await landed(owner, [intent]), /certificates/);
  });

  test("a stolen device, once removed, adds no other", async () => {
    const [stolen, spare] = [await newDeviceOf(member), await newDeviceOf(member)];
    const removal = change({ type: "device.remove", device: member.session.device.id });
    const before = await landed(member, [spare.intent, removal]);
    await expectAllAccept(copy, before);
    await expectAllRefuse(
      copy,
      appended(before, await signedBy(member, before, [stolen.intent])),
      /device was removed/,
    );
  });

  test("a token adds no device that would outlive it, and writes nothing that is dated after its end", async () => {
    await expectAllAccept(copy, await landed(ci, [create("In time")]));
    await expectAllRefuse(copy, await landed(ci, [(await newDeviceOf(ci)).intent]), /token cannot add/);
    const late = (commit) => Object.assign(commit, { time: commit.time + 2 * 86_400 });
    await expectAllRefuse(copy, await landed(ci, [create("Late")], late), /expired/);
  });

  test("an epoch cannot leave out a device, or take in a removed one", async () => {
    const leaveOut = ({ changes: [{ wraps }] }, parts) => [wraps.pop(), parts.pop()];
    const takeIn = ({ changes: [{ wraps }] }, parts) => {
      wraps.push({ ...wraps.at(-1), device: gone.session.device.id });
      parts.push(parts.at(-1));
    };
    for (const alter of [leaveOut, takeIn]) {
      await expectAllRefuse(copy, await landed(member, [{ type: "epoch" }], alter), /exactly the current devices/);
    }
  });
});

/** Lands what the rules allow, with any parts at all, on an honest relay. */
async function push(author, intents, alter = undefined) {
  await sync(author);
  const project = await author.session.project();
  const log = await logOf(author);
  const signed = await signedBy(author, log, intents, alter);
  expect((await (await project.connect()).transport.push(project.id, signed, log.length)).refusal).toBeUndefined();
}

describe("a member who hands out bad keys", () => {
  test("a device that is given another key than the rest never seals under it, and starts a good epoch", async () => {
    const { owner, mallory, victim } = await testTeam({ owner: "owner", mallory: "member", victim: "member" });
    const { id } = victim.session.device;
    const publicKey = fromHex((await victim.session.catalog()).proof.wrapKey);
    const wrap = await wrapKey(publicKey, wrapPlace((await victim.session.project()).id, 2, id), randomKey());
    await push(mallory, [{ type: "epoch" }], ({ changes: [{ wraps }] }, parts) => {
      const index = wraps.findIndex(({ device }) => device === id);
      wraps[index].wrap = hashBytes(wrap);
      parts[index + 1] = wrap;
    });
    await owner.client.tasks.create({ title: "Under the split epoch" });

    expect((await victim.client.tasks.show("1")).title).toBe("(unreadable)");
    await victim.client.tasks.create({ title: "The victim's" });
    expect((await owner.client.tasks.show("2")).title).toBe("The victim's");
    expect(await (await owner.session.project()).local.read((view) => view.state())).toMatchObject({ epoch: 3 });
  });

  test("a device whose wrap key is rubbish stops nobody from removing a member", async () => {
    const { owner, mallory } = await testTeam({ owner: "owner", mallory: "member", other: "member" });
    const { device, intent } = await newDeviceOf(mallory);
    const rubbish = "ff".repeat(1216);
    const wrapKeySignature = signWrapKey(device.signer(), await accountOf(mallory), rubbish);
    await push(mallory, [{ ...intent, proof: { ...intent.proof, wrapKey: rubbish, wrapKeySignature } }]);
    await owner.client.projects.remove("other");
    expect((await owner.client.tasks.create({ title: "After" })).title).toBe("After");
  });
});

describe("well-signed rubbish", async () => {
  const { relay, owner, mallory } = await lastingTeam({ owner: "owner", mallory: "member" });
  const { tasks } = owner.client;
  const mallorysAccount = await accountOf(mallory);

  /** Lands `intent` with `text`, properly sealed, in place of its first part. */
  async function pushText(intent, [purpose, field], text) {
    await sync(mallory);
    const project = await mallory.session.project();
    const subject = intent.task ?? subjectOf(intent);
    const key = await project.local.read((view) => view.subjectKey(1, subject));
    await push(mallory, [intent], ({ changes: [change] }, parts) => {
      const place = encodePlace(placeOf(project.id, 1, change, purpose));
      parts[0] = text === undefined ? randomBytes(300) : seal(key, place, typeof text === "string" ? utf8(text) : text);
      change[field] = hashBytes(parts[0]);
    });
  }
  const pushCard = (task, text) =>
    pushText({ type: "edit", task, set: { title: randomUUID() } }, ["card", "card"], text);

  async function expectAllStillWorks(task) {
    await tasks.list({ full: true, all: true });
    await tasks.search("a");
    await tasks.waves();
    JSON.stringify(await tasks.activity.list(task));
    await owner.client.projects.members();
    await tasks.edit(task, { addLabels: ["mended"], description: "Mended" });
    expect(await mallory.client.tasks.show(task)).toMatchObject({ labels: ["mended"], description: "Mended" });
  }

  const nested = "[".repeat(100_000) + "]".repeat(100_000);
  const RUBBISH = {
    "bytes that do not open": undefined,
    "bytes that are not text": Uint8Array.of(0xff, 0xfe),
    "text that is not JSON": "{",
    null: "null",
    "fields of the wrong type": '{"title":7,"description":[],"message":{},"name":{}}',
    "nesting that would overflow a stack": `{"title":"Deep","description":"Deep","message":"Deep","x":${nested}}`,
  };

  test.each(Object.keys(RUBBISH))("%s: the last readable version stands, and work goes on", async (name) => {
    const { task_id: task } = await tasks.create({ title: "Readable", description: "Readable too" });
    await pushCard(task, RUBBISH[name]);
    await pushText(
      { type: "edit", task, description: { from: "Readable too", to: "x" } },
      ["body", "body"],
      RUBBISH[name],
    );
    const comment = { type: "comment", task, comment: randomUUID(), content: { message: "x" } };
    await pushText(comment, ["comment", "text"], RUBBISH[name]);
    const profile = { type: "record", kind: "profile", id: mallorysAccount, value: {} };
    await pushText(profile, ["record", "value"], RUBBISH[name]);

    expect(await tasks.show(task)).toMatchObject({ title: "Readable", description: "Readable too" });
    expect((await tasks.show(task)).unreadable).toMatchObject({ version: 2 });
    await expectAllStillWorks(task);
  });

  test("a card that is well formed but senseless stops nothing", async () => {
    const { task_id: task } = await tasks.create({ title: "Sensible" });
    const card = {
      title: "\0\ud800",
      parent: task,
      dependsOn: [task, task, randomUUID()],
      due: "0000-02-31",
      position: "0",
    };
    await pushCard(task, JSON.stringify(card).replace("{", '{"__proto__":{"labels":7},'));
    await expectAllStillWorks(task);
  });

  test("a member cannot pass off another task's or an earlier version's card as this one's", async () => {
    const from = await tasks.create({ title: "Copied" });
    const [stolen] = (await logOf(owner)).at(-1).parts;
    const to = await tasks.create({ title: "Own" });
    await tasks.edit(from.task_id, { title: "Newer" });
    for (const [{ task_id: task }, title] of [
      [to, "Own"],
      [from, "Newer"],
    ]) {
      await push(mallory, [{ type: "edit", task, set: { title: "x" } }], ({ changes: [change] }, parts) => {
        parts[0] = stolen;
        change.card = hashBytes(stolen);
      });
      expect((await tasks.show(task)).title).toBe(title);
    }
  });

  test("fields that this version does not know survive its edits", async () => {
    const { task_id: task } = await tasks.create({ title: "Old" });
    const criteria = [{ text: "Works", done: false, weight: 3 }];
    await pushCard(task, JSON.stringify({ title: "New", effort: { hours: 3 }, criteria }));
    const body = '{"description":"New","format":"rich"}';
    await pushText({ type: "edit", task, description: { from: "", to: "x" } }, ["body", "body"], body);

    await tasks.edit(task, { title: "Edited", description: "Edited" });
    await tasks.criteria.check(task, 1);
    const project = await owner.session.project();
    const current = (purpose) => project.read(async (view) => (await view.current(task, purpose)).content);
    expect(await current("card")).toEqual({
      title: "Edited",
      effort: { hours: 3 },
      criteria: [{ ...criteria[0], done: true }],
    });
    expect(await current("body")).toEqual({ description: "Edited", format: "rich" });
  });

  test("after all that, a first sync and verify both finish", async () => {
    const fresh = await (await snapshot(owner))(relay, { fresh: true });
    expect(await fresh.client.tasks.list({ full: true })).toEqual(await tasks.list({ full: true }));
    expect((await fresh.client.verify()).entries).toBe((await logOf(owner)).length);
  });
});
