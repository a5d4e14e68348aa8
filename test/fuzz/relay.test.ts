import { randomUUID } from "node:crypto";
import { describe, expect, test } from "vitest";
import { encodeJson, hashBytes, joinFields, randomBytes, splitFields, toHex } from "../../packages/crypto/src/index.ts";
import {
  decodeCommit,
  encodeEntry,
  encodeMessage,
  LogChecker,
  NO_HASH,
  OpenMatesError,
  partSlots,
  WIRE_TYPE,
} from "../../packages/protocol/src/index.ts";
import { CALLS } from "../../packages/relay/src/http/calls.ts";
import { Waker } from "../../packages/relay/src/web-push/waker.ts";
import { Author } from "../../packages/relay/test/author.ts";
import { DATABASES, openRelay } from "../../packages/relay/test/setups.ts";
import { httpTransport } from "../../packages/sdk/src/transport/http.ts";
import { testRelay } from "../support/devices.ts";
import { testTeam, titles } from "../support/team.ts";
import { pushService, subscriptionOf } from "../support/web-push.ts";
import { fuzz, unlessRefused } from "./mutate.ts";

const PART = randomBytes(64);
const part = hashBytes(PART);

/** A project with a task, a comment, a record and a second member, and one good change of each kind to it. */
async function scene(author) {
  const [owner, member, newcomer] = [await author().found(), author(), new Author()];
  const [task, comment, account] = [await owner.create(), randomUUID(), member.account];
  await owner.admit(member);
  await owner.commit(
    { type: "comment.add", task, comment, text: owner.part() },
    { type: "record.put", kind: "a", id: "b", base: 0, value: owner.part() },
  );
  const wraps = [owner, member].map(({ device }) => ({ device, wrap: part }));
  const changes = [
    [{ type: "log.found", kind: "project", proof: owner.proof }],
    [{ type: "log.policy", review: false }],
    [{ type: "log.rules", version: 1 }],
    [{ type: "log.move" }, { type: "log.arrive" }],
    [{ type: "log.repair", first: owner.head, last: owner.head, devices: [{ device: member.device }] }],
    [{ type: "epoch.start", epoch: 2, commitment: NO_HASH, previous: part, wraps }],
    [
      { type: "member.add", account: newcomer.account, role: "agent" },
      { type: "device.add", proof: newcomer.proof, wrap: part, expires: 2 ** 32 },
    ],
    [{ type: "member.role", account, role: "viewer" }],
    [{ type: "member.remove", account }],
    [{ type: "device.remove", device: member.device }],
    [{ type: "grant.add", ai: "codex" }],
    [{ type: "task.create", task: randomUUID(), status: "todo", assignee: { account }, card: part, body: part }],
    [{ type: "task.update", task, base: 1, status: "in_progress", action: "claim", actor: "codex", note: part }],
    [{ type: "task.delete", task, base: 1 }],
    [{ type: "comment.add", task, comment: randomUUID(), text: part, blobs: [] }],
    [{ type: "comment.delete", task, comment }],
    [{ type: "record.put", kind: "a", id: "b", base: 1, value: part, blobs: [{ hash: part, size: 1 }] }],
    [{ type: "record.delete", kind: "a", id: "b", base: 1 }],
  ];
  return { owner, task, changes };
}

/** Damages a message's bytes, its JSON, or one of the messages inside it. */
function damage(mutate, message, depth = 0) {
  const fields = splitFields(message);
  const at = mutate.below(fields.length);
  const way = mutate.below(4);
  if (way === 0) return mutate.bytes(message);
  const isEntry = depth === 0 && at > 0 && Buffer.from(fields[at]).indexOf('{"seq"') === 4;
  if (way === 1 && isEntry) return joinFields(fields.with(at, damage(mutate, fields[at], 1)));
  if (way === 1) return joinFields(fields.toSpliced(at, 1, ...Array(mutate.pick([0, 2])).fill(fields[at])));
  return joinFields(fields.with(0, encodeJson(mutate.json(JSON.parse(Buffer.from(fields[0]))))));
}

describe.for(DATABASES)("a relay on $name", ({ skip, fresh }) => {
  test.skipIf(skip)("takes no well-signed commit that a client would refuse", async () => {
    const { author } = await openRelay(await fresh());
    let now = await scene(author);
    const make = async (mutate) => {
      const good = decodeCommit(now.owner.sign(mutate.pick(now.changes)).commit);
      return mutate.below(4) ? { ...good, changes: mutate.json(good.changes) } : mutate.json(good);
    };
    const { taken, refused } = await fuzz(600, make, async (value) => {
      const { owner } = now;
      const commit = encodeJson(value);
      const slots = await unlessRefused((async () => decodeCommit(commit).changes.flatMap(partSlots))());
      const signature = owner.signer.sign("commit", commit);
      const { refusal } = await owner.send({ commit, signature, parts: slots?.map(() => PART) ?? [] });
      if (refusal) throw new OpenMatesError(refusal.code, refusal.message);
      now = await scene(author);
      const nothing = { rows: async () => new Map(), hashAt: async () => NO_HASH };
      const checker = new LogChecker(owner.project, { seq: 0, hash: NO_HASH }, nothing, { everySignature: true });
      await expect(checker.check(await owner.log())).resolves.toBeDefined();
    });
    expect(Math.min(taken, refused)).toBeGreaterThan(5);
  });

  test.skipIf(skip)("answers or refuses every damaged request", async () => {
    const webPush = (context) => new Waker(context, () => {}, { send: pushService().send });
    const { relay, author } = await openRelay(await fresh(), { webPush });
    const { owner, task } = await scene(author);
    const [id, piece] = [toHex(randomBytes(16)), { subject: task, item: "", index: 0 }];
    const { commit, signature, parts } = owner.sign([owner.creation()]);
    const requests = [
      ["pull", { after: 1 }],
      ["wait", { after: 1 }],
      ["push", { after: 1 }, commit, signature, ...parts],
      ["extend", { last: true }, ...(await owner.log()).map(encodeEntry)],
      ["rows", { afterKey: "a" }],
      ["put-slot", { slot: "a" }, PART],
      ["read-slot", { slot: "a" }],
      ["mail", { action: "open", ticket: part, seconds: 60 }],
      ["mail", { action: "answer", ticket: part, answer: "ab" }],
      ["hooks", { action: "open", hook: id, key: "ab".repeat(1216) }],
      ["hooks", { action: "take", hooks: [id] }],
      ["hooks", { action: "drop", ids: [1] }],
      ["web-push", { action: "subscribe", ...subscriptionOf("phone") }],
      ["web-push", { action: "seen", seq: 1 }],
      ["web-push", { action: "mark", marks: [{ task, kind: "snoozed", value: 1, seq: 1, time: 1 }] }],
      ["home", {}],
      ["put-piece", { ...piece, upload: id, last: true }, PART],
      ["get-piece", { ...piece, hash: part }],
      ["put-fragment", { upload: id, offset: 0 }, PART],
      ["join-fragments", { upload: id, offset: 0, call: "pull" }, encodeMessage({ after: 0 })],
    ];
    expect(new Set(requests.map(([call]) => call))).toEqual(new Set(Object.keys(CALLS)));
    // So that no call waits for news.
    relay.drain();
    const request = {
      requester: { device: owner.device },
      project: owner.project,
      signal: () => undefined,
      withRoom: (_call, size, work) => (size < 2 ** 20 ? work() : undefined),
    };
    const make = (mutate) => {
      const [call, header, ...fields] = mutate.pick(requests);
      return [call, damage(mutate, encodeMessage(header, fields)).toString("latin1")];
    };
    const { taken, refused } = await fuzz(1500, make, ([call, body]) =>
      CALLS[call](relay, { ...request, body: Buffer.from(body, "latin1") }),
    );
    expect(Math.min(taken, refused)).toBeGreaterThan(20);
  });
});

test("a client outlasts damaged replies, and ends with the honest log", async () => {
  const relay = await testRelay();
  let alter = (reply) => reply;
  const connect = async (address, signer) =>
    httpTransport(address, signer, async ({ url, body }) => {
      const [project, call] = url.pathname.split("/").slice(-2);
      const reply = await CALLS[call](relay, {
        requester: { device: signer.publicKey, signedUp: true },
        project,
        body,
      });
      return { status: 200, type: WIRE_TYPE, body: [reply.length > 0 ? alter(reply) : reply] };
    });
  const { alice, bob } = await testTeam(
    { alice: "owner", bob: "member" },
    { relay, services: (name) => (name === "bob" ? { connect } : {}) },
  );
  const CALLS_OF_BOB = {
    list: () => bob.client.tasks.list({ limit: 1 }),
    create: () => bob.client.tasks.create({ title: "Bob's" }),
    verify: () => bob.client.verify(),
  };
  const make = async (mutate) => {
    await alice.client.tasks.create({ title: "Alice's" });
    let honest = mutate.below(2);
    alter = (reply) => (honest-- === 0 ? damage(mutate, reply) : reply);
    return mutate.pick(["list", "list", "list", "create", "create", "verify"]);
  };
  const { refused } = await fuzz(100, make, (call) => CALLS_OF_BOB[call]());
  alter = (reply) => reply;
  expect(refused).toBeGreaterThan(20);
  expect(await titles(bob)).toEqual(await titles(alice));
  expect((await bob.client.verify()).head).toBe((await alice.client.verify()).head);
});
