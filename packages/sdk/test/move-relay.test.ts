import { join } from "node:path";
import { expect, test } from "vitest";
import { testDevice, testRelay } from "../../../test/support/devices.ts";
import { filesUnder, placesHolding } from "../../../test/support/leaks.ts";
import { scratchFolder } from "../../../test/support/scratch.ts";
import { localTransport, openEmbeddedTransport } from "../../relay/src/embedded.ts";
import { EMBEDDED, hashBytes, randomBytes, signCommit, toHex } from "../src/index.ts";

test("a project takes its blobs when it leaves the embedded relay, which keeps nothing of it", async () => {
  const [folder, distant] = [scratchFolder(), await testRelay()];
  const { client, session } = await testDevice(distant, {
    connect: async ({ url }, { publicKey }) =>
      url === EMBEDDED
        ? openEmbeddedTransport(join(folder, "relay.db"), publicKey)
        : localTransport(distant, publicKey, { embedded: false }),
  });
  const { task_id: task } = await client.tasks.create({ title: "With a file" });
  const project = await session.project();
  const { transport } = await project.link();
  const [bytes, part] = [randomBytes(100), randomBytes(100)];
  const owner = { subject: task, item: crypto.randomUUID() };
  const blob = await transport.putBlob(project.id, owner, [bytes]);
  const { head } = await transport.pull(project.id, 0);
  const commit = {
    project: project.id,
    account: project.owner.account,
    device: session.device.id,
    time: session.now(),
    seen: head,
    epoch: 1,
    intent: toHex(randomBytes(16)),
    changes: [{ type: "comment.add", task, comment: owner.item, text: hashBytes(part), blobs: [blob] }],
  };
  const reply = await transport.push(project.id, signCommit(session.device.signer(), commit, [part]), head.seq);
  expect(reply.refusal).toBeUndefined();

  await client.relay.use("https://relay.example.com");

  const moved = [];
  for await (const piece of localTransport(distant, session.device.id).getBlob(project.id, owner, blob))
    moved.push(piece);
  expect(Buffer.concat(moved)).toEqual(bytes);
  for (const gone of [bytes, part, task]) expect(placesHolding(gone, filesUnder(folder))).toEqual([]);
  await client.close();
});
