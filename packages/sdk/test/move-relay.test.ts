import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { testDevice, testRelay } from "../../../test/support/devices.ts";
import { filesUnder, placesHolding } from "../../../test/support/leaks.ts";
import { scratchFolder } from "../../../test/support/scratch.ts";
import { EMBEDDED, hashBytes, randomBytes, signCommit, toHex } from "../../../test/support/sdk.ts";
import { localTransport, openEmbeddedTransport } from "../../relay/src/embedded.ts";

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
  const { transport } = await project.connect();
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

/** A device on an embedded relay, whose calls to that relay first pass through `hooks`. */
async function deviceAboutToMove() {
  const [folder, distant, hooks] = [scratchFolder(), await testRelay(), {}];
  const { client } = await testDevice(distant, {
    async connect({ url }, { publicKey }) {
      if (url !== EMBEDDED) return localTransport(distant, publicKey, { embedded: false });
      const transport = await openEmbeddedTransport(join(folder, "relay.db"), publicKey);
      const hooked =
        (method) =>
        async (...call) => {
          const hook = hooks[method];
          hooks[method] = undefined;
          await hook?.();
          return transport[method](...call);
        };
      return { ...transport, pull: hooked("pull"), forget: hooked("forget") };
    },
  });
  onTestFinished(() => client.close());
  return { client, folder, hooks, task: await client.tasks.create({ title: "Moving" }) };
}

test("the next command erases the embedded copy that a crash during the move left", async () => {
  const { client, folder, hooks, task } = await deviceAboutToMove();
  hooks.forget = () => Promise.reject(new Error("crash"));
  await expect(client.relay.use("https://relay.example.com")).rejects.toThrow("crash");
  expect(placesHolding(task.task_id, filesUnder(folder))).not.toEqual([]);

  expect((await client.tasks.list()).tasks).toHaveLength(1);
  expect(placesHolding(task.task_id, filesUnder(folder))).toEqual([]);
});

test.each([
  ["list", (client) => client.tasks.list(), { tasks: [{ title: "Moving" }] }],
  ["sync", (client) => client.sync(), { projects: [{ relay: "https://relay.example.com" }] }],
  ["verify", (client) => client.verify(), { name: "default" }],
])("a %s that a move overtakes follows it", async (_, read, result) => {
  const { client, hooks } = await deviceAboutToMove();
  hooks.pull = () => client.relay.use("https://relay.example.com");

  expect(await read(client)).toMatchObject(result);
  expect(hooks.pull).toBeUndefined();
});
