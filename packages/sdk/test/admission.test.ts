import { describe, expect, test } from "vitest";
import { testDevice } from "../../../test/support/devices.ts";
import { admit, pair, said, sharingDevice, TEST_RELAY_URL, testTeam } from "../../../test/support/team.ts";

/** Reads the roster in a way that admits nobody. */
async function roster({ session }) {
  const project = await session.openById((await session.catalog()).defaultProject);
  await project.sync();
  return project.local.read(async ({ log }) => Object.keys(await log.row("roster")).length);
}

const names = async ({ client }) => (await client.projects.members()).members.map(({ name }) => name);

async function answered(team, inviter, role = "member") {
  const { code, invite_id } = await inviter.client.projects.invite({ role });
  const eve = await sharingDevice(team.relay, "eve");
  const { confirmation_code } = await eve.client.projects.join(code);
  return { eve, code, invite_id, confirmation_code };
}

/** Takes from the stored codes what 0.1.0 did not store. */
const asStoredByFirstRelease = ({ session }) =>
  session.updateCatalog(({ invitations }) => {
    for (const invitation of invitations) delete invitation.head;
  });

describe("looking and revoking admit nobody", () => {
  test("a leaked code can be looked up and then withdrawn", async () => {
    const team = await testTeam({ alice: "owner" });
    const { alice } = team;
    const { eve, code, invite_id } = await answered(team, alice);
    expect((await alice.client.projects.invites()).invites).toMatchObject([{ invite_id, answered_by: "eve" }]);
    await alice.client.projects.invites({ revoke: invite_id });
    expect(await names(alice)).toEqual(["alice"]);
    await expect(eve.client.projects.join(code)).rejects.toMatchObject({ code: "NOT_FOUND" });
  });

  test("so can a pairing code", async () => {
    const { alice, relay } = await testTeam({ alice: "owner" });
    const { code, invite_id } = await alice.client.devices.pair();
    await (await sharingDevice(relay)).client.login(code, { name: "thief" });
    expect((await alice.client.projects.invites()).invites).toMatchObject([
      { invite_id, role: null, answered_by: "thief" },
    ]);
    await alice.client.projects.invites({ revoke: invite_id });
    expect((await alice.client.devices.list()).devices).toHaveLength(1);
  });

  test.for([
    ["withdrawing another code", ({ projects }, other) => projects.invites({ revoke: other.invite_id })],
    ["listing tokens", ({ tokens }) => tokens.list()],
    ["revoking a token", ({ tokens }) => tokens.revoke("ci")],
    ["a logout that is refused", (client) => client.logout().catch(() => {})],
  ])("%s leaves an answer waiting", async ([, act]) => {
    const team = await testTeam({ alice: "owner" });
    const { alice } = team;
    await alice.client.tokens.create({ name: "ci" });
    const other = await alice.client.projects.invite();
    await answered(team, alice);
    await act(alice.client, other);
    expect(said(alice)).not.toContain("has joined");
    expect(await names(alice)).toContain("eve");
  });

  test("the board admits only when it is told to", async () => {
    const team = await testTeam({ alice: "owner" });
    const { alice } = team;
    const { invite_id } = await answered(team, alice);
    alice.session.actsOnlyWhenAsked = true;
    expect(await names(alice)).toEqual(["alice"]);
    await alice.client.projects.admit(invite_id);
    expect(await names(alice)).toEqual(["alice", "eve"]);
  });
});

describe("a code that was open when someone lost access", () => {
  const LOSSES = [
    ["a removal here", ({ alice }) => alice.client.projects.remove("bob")],
    ["a removal by another owner", ({ olga }) => olga.client.projects.remove("bob")],
    ["a member's leaving", ({ bob }) => bob.client.projects.leave()],
    ["a demotion here", ({ alice }) => alice.client.projects.role("bob", "viewer")],
    [
      "its maker's demotion, though that was undone",
      async ({ olga }) => {
        await olga.client.projects.role("alice", "member");
        await olga.client.projects.role("alice", "owner");
      },
    ],
    ["a device's removal", ({ olga }) => olga.client.devices.remove("laptop")],
    ["a logout", ({ laptop }) => laptop.client.logout()],
  ];
  async function start() {
    const team = await testTeam({ alice: "owner", olga: "owner", bob: "member" });
    return { ...team, laptop: await pair(team.olga, "laptop") };
  }

  test.for(LOSSES)("ends with %s", async ([, lose]) => {
    const team = await start();
    const { eve, code } = await answered(team, team.alice);
    await lose(team);
    expect(await names(team.alice)).not.toContain("eve");
    expect(said(team.alice)).toContain("It was open when");
    await expect(eve.client.projects.join(code)).rejects.toMatchObject({ code: "NOT_FOUND" });
    await answered(team, team.alice);
    expect(await names(team.alice)).toContain("eve");
  });

  test("is not admitted by the removal of a device on the computer that made it", async () => {
    const team = await start();
    await answered(team, team.olga);
    await team.olga.client.devices.remove("laptop");
    expect(await names(team.olga)).not.toContain("eve");
  });

  test("is no longer listed on the computer that made it", async () => {
    const { alice, olga } = await start();
    await alice.client.projects.invite();
    await olga.client.projects.remove("bob");
    expect(await alice.client.projects.invites()).toEqual({ invites: [] });
  });

  test("outlasts a promotion and the end of a token", async () => {
    const team = await start();
    await answered(team, team.alice);
    await team.olga.client.projects.role("bob", "owner");
    await team.olga.client.tokens.create({ name: "ci" });
    await team.olga.client.tokens.revoke("ci");
    expect(await names(team.alice)).toContain("eve");
  });

  test("pairs nobody after a device's removal on another computer", async () => {
    const { olga, laptop, relay } = await start();
    await pair(olga, "stolen");
    const { code } = await laptop.client.devices.pair();
    await (await sharingDevice(relay)).client.login(code, { name: "thief" });
    await olga.client.devices.remove("stolen");
    expect((await laptop.client.devices.list()).devices.map(({ name }) => name)).toEqual(["olga-pc", "laptop"]);
  });

  test.for([
    ["still admits", false, false, true],
    ["ends with a removal that this computer has yet to see", true, false, false],
    ["ends with a removal that it had seen", true, true, false],
  ])("one that 0.1.0 stored %s", async ([, removes, hasSeen, admits]) => {
    const team = await start();
    await answered(team, team.alice);
    await asStoredByFirstRelease(team.alice);
    if (removes) await team.olga.client.projects.remove("bob");
    if (hasSeen) await roster(team.alice);
    expect((await names(team.alice)).includes("eve")).toBe(admits);
  });
});

describe("an invitation to be an owner", () => {
  test("is admitted only by the code that the newcomer sees", async () => {
    const team = await testTeam({ alice: "owner" });
    const { alice } = team;
    const { eve, code, invite_id, confirmation_code } = await answered(team, alice, "owner");
    await alice.client.sync();
    await expect(
      alice.client.projects.invites({ waitFor: invite_id, signal: AbortSignal.timeout(100) }),
    ).rejects.toThrow();
    expect(await names(alice)).toEqual(["alice"]);
    expect(JSON.stringify([await alice.client.projects.invites(), said(alice)])).not.toContain(confirmation_code);
    expect(alice.notices.map(({ next }) => next?.operation)).toContain("projects.admit");
    await expect(alice.client.projects.admit(invite_id)).rejects.toMatchObject({ code: "FORBIDDEN" });
    for (const wrong of ["", "0000-0000-0000", confirmation_code.slice(0, -1)])
      await expect(alice.client.projects.admit(wrong)).rejects.toMatchObject({ code: "NOT_FOUND" });
    expect(await roster(alice)).toBe(1);

    const asHeard = ` ${confirmation_code.toLowerCase().replaceAll("-", " ").replaceAll("0", "o")} `;
    expect((await alice.client.projects.admit(asHeard)).admitted).toMatchObject({ name: "eve", role: "owner" });
    expect((await eve.client.projects.join(code)).project.role).toBe("owner");
    await expect(alice.client.projects.admit(confirmation_code)).rejects.toMatchObject({ code: "NOT_FOUND" });
  });

  test("is not admitted by the right code of another invitation, nor after a removal", async () => {
    const team = await testTeam({ alice: "owner", olga: "owner", bob: "member" });
    const [first, second] = [await answered(team, team.alice, "owner"), await answered(team, team.alice, "owner")];
    await team.alice.client.projects.admit(second.confirmation_code);
    expect((await first.eve.client.projects.join(first.code)).pending).toBe(true);
    await team.olga.client.projects.remove("bob");
    await expect(team.alice.client.projects.admit(first.confirmation_code)).rejects.toMatchObject({
      code: "INVALID_STATE",
    });
    expect(await roster(team.alice)).toBe(3);
  });
});

test("an invited member's account goes to the team's relay only once they agree", async () => {
  const { alice, relay } = await testTeam({ alice: "owner" });
  const bob = await testDevice(relay);
  await admit(alice, bob);
  const home = async () => (await bob.session.catalog()).relay.url;

  await expect(bob.client.devices.pair()).rejects.toThrow("so do the projects that you start later");
  expect(await home()).toBe("embedded");
  await bob.client.devices.pair({ confirm: true });
  expect(await home()).toBe(TEST_RELAY_URL);
  expect(await bob.client.devices.pair()).toHaveProperty("code");
});
