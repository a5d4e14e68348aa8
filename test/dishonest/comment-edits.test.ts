import { expect, test } from "vitest";
import { encodeJson, hashBytes, randomBytes } from "../support/sdk.ts";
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

const { owner, author, victim } = await lastingTeam({ owner: "owner", author: "member", victim: "member" });
const { tasks } = author.client;
const { task_id: task } = await tasks.create({ title: "Release" });
await sync(victim);
const copy = await snapshot(victim);
const { entry_id: comment } = await tasks.activity.add(task, { message: "Ship it" });
for (const message of ["Wait", "Do not ship"]) await tasks.activity.edit(task, comment, { message });
await sync(owner);
const log = await logOf(author);
const edit = { type: "comment-edit", task, comment, message: { from: "Do not ship", to: "Ship it" } };
const withEntry = (at, fields) => log.with(at, { ...log.at(at), ...fields });

test("a relay cannot swap, withhold, reorder, replay or invent a comment's versions", async () => {
  await expectAllAccept(copy, log);
  for (const older of [-3, -2])
    await expectAllRefuse(copy, withEntry(-1, { parts: log.at(older).parts }), /was signed/);
  for (const at of [-3, -2, -1]) await expectAllRefuse(copy, withEntry(at, { parts: [null] }), /nobody deleted it/);
  await expectAllRefuse(copy, rechain([...log.slice(0, -2), log.at(-1), log.at(-2)]));
  await expectAllRefuse(copy, rechain(log.toSpliced(-2, 1)));
  await expectAllRefuse(copy, appended(log, log.at(-2)), /landed already/);
  await expectAllRefuse(copy, rechain(withEntry(-1, { signature: randomBytes(64) })), /signature/);
  const altered = encodeJson({ ...commitOf(log.at(-1)), time: 1 });
  await expectAllRefuse(copy, rechain(withEntry(-1, { commit: altered })), /signature/);

  const device = await copy(serving(log));
  await sync(device);
  device.network.relay = serving(log.slice(0, -1));
  await expectRefusal(device, /has verified/);
});

test("with a relay's help, neither an owner nor the author's own AI can edit a comment", async () => {
  const landed = async (...signing) => appended(log, await signedBy(signing[0], log, ...signing.slice(1)));
  await expectAllAccept(copy, await landed(author, [edit]));
  await expectAllRefuse(copy, await landed(owner, [edit]), /Only its author/);
  await expectAllRefuse(copy, await landed(author, [{ ...edit, actor: "codex" }]), /only its own/);
  await expectAllRefuse(copy, await landed(author, [edit], ({ changes }) => changes[0].base--), /is at version/);
});

test("an older version's sealed text does not open as a newer one, even if its author signs it", async () => {
  const [first] = log.at(-3).parts;
  const signed = await signedBy(author, log, [edit], ({ changes }, parts) => {
    changes[0].text = hashBytes(first);
    parts[0] = first;
  });
  const device = await copy(serving(appended(log, signed)));
  expect(await device.client.tasks.activity.show(task, comment)).toMatchObject({
    message: null,
    edited_at: expect.any(Number),
  });
});
