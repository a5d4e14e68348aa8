import { expect, test } from "vitest";
import { testDevice, testRelay } from "../../../test/support/devices.ts";
import { randomKey, signWrapKey, toHex } from "../../../test/support/sdk.ts";
import { wrapPublicKey } from "../../crypto/src/wrap.ts";
import { localTransport } from "../../relay/src/embedded.ts";
import { Author } from "../../relay/test/author.ts";

test("a removed device that missed a part which was erased later is told of its removal, not of a forgery", async () => {
  const relay = await testRelay();
  const { client, session } = await testDevice(relay);
  await client.tasks.create({ title: "Mine" });
  const project = await session.project();
  const other = Object.assign(new Author(), { project: project.id, epoch: 1 });
  other.transport = localTransport(relay, other.device);
  const wrapKey = toHex(await wrapPublicKey(randomKey()));
  const proof = { ...other.proof, wrapKey, wrapKeySignature: signWrapKey(other.signer, other.account, wrapKey) };
  const removed = await project.write({
    plan: async () => [
      { type: "change", change: { type: "member.add", account: other.account, role: "owner" } },
      { type: "device", proof },
    ],
    result: async ({ account }) => account,
  });

  const task = await other.create();
  await other.commit({ type: "member.remove", account: removed }, other.newEpoch(other));
  await other.commit({ type: "task.delete", task, base: 1 });

  await expect(project.sync()).rejects.toMatchObject({ code: "FORBIDDEN" });
});
