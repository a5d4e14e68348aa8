import { Adviser } from "../../packages/cli/src/core/advice.ts";
import { testDevice, testRelay } from "./devices.ts";

export const TEST_RELAY_URL = "https://relay.test";

/** A `testDevice` whose account keeps its projects on `relay`, as after `relay use`. */
export async function sharingDevice(relay, name = "Tester", services = {}) {
  const device = await testDevice(relay, { userName: () => name, deviceName: () => `${name}-pc`, ...services });
  await device.session.updateCatalog((catalog) => {
    catalog.relay = { url: TEST_RELAY_URL };
  });
  return device;
}

/** Takes `newcomer` through a real invitation to `inviter`'s project. */
export async function admit(inviter, newcomer, { role = "member", project = undefined } = {}) {
  const { code } = await inviter.client.projects.invite({ role, project });
  const { confirmation_code } = await newcomer.client.projects.join(code);
  if (role === "owner") await inviter.client.projects.admit(confirmation_code);
  await inviter.client.projects.members({ project });
  await newcomer.client.projects.join(code);
}

/**
 * One `testDevice` for each name, all with the same default project. The first founds it and is its owner.
 *
 *     const { relay, alice, bob } = await testTeam({ alice: "owner", bob: "member" });
 *
 * @param options.services - Further services, given a device's name.
 */
export async function testTeam(roles, { relay = undefined, services = (_name) => ({}) } = {}) {
  const team = { relay: relay ?? (await testRelay()) };
  const [founder] = Object.keys(roles);
  for (const [name, role] of Object.entries(roles)) {
    team[name] = await sharingDevice(team.relay, name, services(name));
    if (name === founder) await team[name].session.project();
    else await admit(team[founder], team[name], { role });
  }
  for (const name of Object.keys(roles)) {
    await (await team[name].session.project()).sync();
    team[name].notices.length = 0;
  }
  return team;
}

/** A new device, logged in to `device`'s account through a real pairing. */
export async function pair(device, name, newcomer = undefined) {
  const added = newcomer ?? (await testDevice(device.network.relay));
  const { code } = await device.client.devices.pair();
  await added.client.login(code, { name });
  await device.client.devices.list();
  await added.client.login(code, { name });
  return added;
}

export const TEST_APP_URL = "http://localhost:4173/";

/** A new browser device of `device`'s account, paired by a link. It has `projects`, or else the default one. */
export async function pairBrowser(device, name = "phone", { projects = undefined, newcomer = undefined } = {}) {
  const added = newcomer ?? (await testDevice(device.network.relay));
  const { link } = await device.client.devices.pair({ projects, appUrl: TEST_APP_URL });
  await added.client.login(link, { name, asBrowser: true });
  await device.client.devices.list();
  await added.client.login(link, { name, asBrowser: true });
  return added;
}

/** Someone who has only a browser, and has joined `inviter`'s project by a link. `invitation` is the invite's input. */
export async function admitBrowser(inviter, name, invitation = {}, newcomer = undefined) {
  const added = newcomer ?? (await testDevice(inviter.network.relay));
  const { project } = invitation;
  await inviter.client.projects.settings({ appUrl: TEST_APP_URL, project });
  const { link } = await inviter.client.projects.invite(invitation);
  await added.client.projects.join(link, { name, asBrowser: true });
  await inviter.client.projects.members({ project });
  await added.client.projects.join(link, { name, asBrowser: true });
  return added;
}

export async function titles({ client }, options = {}) {
  return (await client.tasks.list(options)).tasks.map(({ title }) => title).sort();
}

/** All that a device has been told, as the CLI words it. */
export function said({ notices }) {
  return notices.map((notice) => new Adviser().message(notice)).join("\n");
}

/** Lands intents as they are, as a client that skips the SDK's own checks would. */
export async function force({ session }, intents, log = undefined) {
  const target = log ? await session.openById(log) : await session.project();
  await target.write({ queue: false, plan: async () => intents, result: async () => {} });
}
