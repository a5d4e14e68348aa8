import { FakeLinear } from "../../../packages/bridges/test/services/linear.ts";
import type { Client } from "../../../packages/host/src/index.ts";
import { sampleTasks } from "../../corpus.ts";
import type { Case, Cases } from "../case.ts";
import type { Scene } from "../scene.ts";

const CARDS = 10;
const name = "eng";

function linear(scene: Scene): Promise<FakeLinear> {
  return scene.once("linear", async () => {
    const remote = await new FakeLinear().start();
    scene.atEnd(() => remote.close());
    scene.owner.env.LINEAR_API_KEY = remote.token;
    for (const { title, description } of sampleTasks(CARDS)) remote.add({ title, description });
    return remote;
  });
}

async function newBridge(scene: Scene) {
  return { service: "linear", source: "ENG", name, apiUrl: (await linear(scene)).url, rate: 100_000 };
}

/** A bridge that is in step. */
export async function bridged(scene: Scene, { bridges }: Client): Promise<void> {
  if ((await bridges.list()).bridges.length > 0) return;
  await bridges.add("linear", "ENG", await newBridge(scene));
  await bridges.sync(name);
}

function onBridge<Input>(input: Input): Case<Input> {
  return { job: "fixed", input: (...call) => bridged(...call).then(() => input) };
}

export const bridgeCases: Cases = {
  "bridges.add": {
    job: "fixed",
    input: newBridge,
    command: (input) => ({ ...input, yes: true }),
    after: (_, { bridges }) => bridges.remove(name),
  },
  "bridges.list": onBridge({}),
  "bridges.status": onBridge({}),
  "bridges.configure": onBridge({ name, poll: 60 }),
  "bridges.trust": onBridge({ name }),
  "bridges.untrust": onBridge({ name }),
  "bridges.sync": {
    job: "fixed",
    async input(scene, client) {
      await bridged(scene, client);
      const remote = await linear(scene);
      remote.edit([...remote.cards.values()][0] as Parameters<FakeLinear["edit"]>[0], { title: scene.name("Title") });
      return {};
    },
  },
  "bridges.start": {
    ...onBridge({}),
    async until(scene) {
      const remote = await linear(scene);
      await new Promise((asked) => {
        remote.intercept = (call) => void asked(call);
      });
    },
  },
  "bridges.publish": {
    job: "task",
    input: (scene, client) => bridged(scene, client).then(async () => ({ id: await scene.newTask() })),
  },
  "bridges.remove": onBridge({ name }),
};
