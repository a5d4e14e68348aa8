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
  await newcomer.client.projects.join(code);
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
