import { join } from "node:path";
import { operations } from "../../packages/host/src/operations.ts";
import { openServices } from "../../packages/host/src/session/services.ts";
import { localTransport } from "../../packages/relay/src/embedded.ts";
import { createClient, EMBEDDED, fail } from "../../packages/sdk/src/index.ts";
import { startSession } from "../../packages/sdk/src/platform.ts";

export const SHARED_RELAY = "shared-relay.db";

/** A real state folder in `folder`, which learns nothing of this computer. Every address leads to `network.relay`. */
export async function openDevice(folder, name, network, env = {}) {
  const options = {
    stateDir: join(folder, name),
    cwd: folder,
    env: { OPENMATES_KEYSTORE: "file", USER: name, ...env },
  };
  const services = await openServices(options);
  const distant = ({ publicKey }) => {
    const transport = localTransport(network.relay, publicKey, { embedded: false });
    const pull = async (...call) =>
      network.isDown ? fail("RELAY_UNREACHABLE", "The relay did not answer.") : transport.pull(...call);
    return { ...transport, pull };
  };
  const session = await startSession({
    ...services,
    deviceName: () => `${name}-pc`,
    connect: async (address, signer) =>
      address.url === EMBEDDED ? services.connect(address, signer) : distant(signer),
  }).catch((error) => services.store.close().then(() => Promise.reject(error)));
  return createClient(session, operations);
}
