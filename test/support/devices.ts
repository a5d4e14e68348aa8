import { onTestFinished } from "vitest";
import { automationExtension, automationOperations } from "../../packages/automation/src/index.ts";
import { localTransport, openEmbeddedRelay } from "../../packages/relay/src/embedded.ts";
import { createClient, fail, memoryKeyStore, memoryStore, sdkOperations, startSession } from "./sdk.ts";

/** A relay in this process, closed when the test ends. */
export async function testRelay() {
  const relay = await openEmbeddedRelay(":memory:");
  onTestFinished(() => relay.close());
  return relay;
}

/**
 * A device with a memory store that treats `relay` as a distant one.
 * Set `network.online`, `network.loseReplies`, or `network.alter(method, reply)` to make it misbehave.
 */
export async function testDevice(relay, services = {}) {
  const network = { relay, online: true, loseReplies: false, alter: (_method, reply) => reply };
  const notices = [];
  const unreachable = () => fail("RELAY_UNREACHABLE", "The relay did not answer.");
  const session = await startSession({
    store: memoryStore(),
    keyStore: memoryKeyStore(),
    userName: () => "Tester",
    onNotice: (notice) => notices.push(notice),
    async connect(_address, signer) {
      const direct = () => localTransport(network.relay, signer.publicKey, { embedded: false });
      const through =
        (method) =>
        async (...call) => {
          if (!network.online) unreachable();
          const reply = await direct()[method](...call);
          if (network.loseReplies && method === "push") unreachable();
          return network.alter(method, reply);
        };
      const calls = Object.keys(direct()).filter((name) => !["embedded", "close", "getBlob"].includes(name));
      return { ...direct(), ...Object.fromEntries(calls.map((name) => [name, through(name)])) };
    },
    ...automationExtension,
    ...services,
  });
  return { session, network, notices, client: createClient(session, { ...sdkOperations, ...automationOperations }) };
}
