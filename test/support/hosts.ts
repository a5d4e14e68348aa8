import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { localTransport, openEmbeddedRelay } from "../../packages/relay/src/embedded.ts";
import { fail } from "../../packages/sdk/src/index.ts";
import { scratchFolder } from "./scratch.ts";
import { sharingDevice, TEST_RELAY_URL, testTeam } from "./team.ts";

/** A relay in this process that can go down, be backed up and restored, or be restarted with other options. */
export async function testHost() {
  const folder = scratchFolder();
  let files = 0;
  const newFile = (from) => {
    const file = join(folder, `${files++}.db`);
    if (from) copyFileSync(from, file);
    return file;
  };
  let file = newFile(undefined);
  const host = {
    up: true,
    relay: await openEmbeddedRelay(file),
    async restart(options = {}, meanwhile = () => {}) {
      await host.relay.close();
      meanwhile();
      host.relay = await openEmbeddedRelay(file, options);
    },
    async backup() {
      let copy = "";
      await host.restart({}, () => {
        copy = newFile(file);
      });
      return copy;
    },
    /** With no backup it comes back empty. */
    restore: (backup = undefined) =>
      host.restart({}, () => {
        file = newFile(backup);
      }),
  };
  onTestFinished(() => host.relay.close());
  return host;
}

/**
 * A `testTeam` on `host`, whose devices can also reach whatever `hosts` holds under other URLs.
 * `before[name](method, url)` runs ahead of each of that device's calls.
 */
export async function hostedTeam(roles) {
  const host = await testHost();
  const hosts = { [TEST_RELAY_URL]: host };
  const before = {};
  const services = (name) => ({
    async connect({ url }, { publicKey }) {
      const direct = () =>
        hosts[url]?.up
          ? localTransport(hosts[url].relay, publicKey, { embedded: false })
          : fail("RELAY_UNREACHABLE", "The relay did not answer.");
      const through =
        (method) =>
        async (...call) => {
          await before[name]?.(method, url);
          return direct()[method](...call);
        };
      const methods = Object.keys(localTransport(host.relay, publicKey));
      return {
        ...Object.fromEntries(methods.map((method) => [method, through(method)])),
        embedded: false,
        getBlob: (...call) => direct().getBlob(...call),
        close: async () => {},
      };
    },
  });
  const newDevice = (name) => sharingDevice(host.relay, name, services(name));
  /** Logs a new computer in to the account of `device`. */
  async function pair(device, name) {
    const added = await newDevice(name);
    const { code } = await device.client.devices.pair();
    await added.client.login(code, { name });
    await device.client.sync();
    await added.client.sync();
    return added;
  }
  return { pair, newDevice, ...(await testTeam(roles, { relay: host.relay, services })), host, hosts, before };
}
