import { fail } from "@openmates/protocol";
import { describe, expect, test } from "vitest";
import { testDevice } from "../../../test/support/devices.ts";
import { said, testTeam, titles } from "../../../test/support/team.ts";
import { sealAnswer } from "../src/codes/answer.ts";
import { decodeCode, encodeCode } from "../src/codes/code.ts";

const names = (list) => list.map(({ name }) => name);

describe.for([
  {
    kind: "invitation",
    seconds: 24 * 3600,
    make: ({ client }) => client.projects.invite(),
    answer: ({ client }, code, name) => client.projects.join(code, { name }),
    admitted: async ({ client }) => names((await client.projects.members()).members).slice(1),
  },
  {
    kind: "pairing",
    seconds: 600,
    make: ({ client }) => client.devices.pair(),
    answer: ({ client }, code, name) => client.login(code, { name }),
    admitted: async ({ client }) => names((await client.devices.list()).devices).slice(1),
  },
])("the code of kind $kind", ({ kind, seconds, make, answer, admitted }) => {
  async function start() {
    const clock = { ahead: 0 };
    const services = () => ({ now: () => Date.now() + clock.ahead * 1000 });
    const { relay, alice } = await testTeam({ alice: "owner" }, { services });
    await alice.client.tasks.create({ title: "Secret" });
    const { code, invite_id } = await make(alice);
    const [bob, eve] = [await testDevice(relay), await testDevice(relay)];
    const showInstead = (sealed) => {
      alice.network.alter = (method, reply) => (method === "mail" ? { open: true, answer: sealed } : reply);
    };
    const evesAnswer = async (sealing) =>
      sealAnswer(sealing, { proof: await eve.session.device.prove(decodeCode(kind, code).first), name: "eve" });
    return { alice, bob, eve, code, invite_id, clock, showInstead, evesAnswer };
  }
  const dead = { code: "NOT_FOUND" };

  test("works once", async () => {
    const { alice, bob, eve, code } = await start();
    await answer(bob, code, "bob");
    await expect(answer(eve, code, "eve")).rejects.toMatchObject(dead);
    expect(await admitted(alice)).toEqual(["bob"]);
    await expect(answer(eve, code, "eve")).rejects.toMatchObject(dead);
    expect(await titles(bob)).toEqual(["Secret"]);
  });

  test("works once even if its maker crashed before forgetting it and the relay shows a second answer", async () => {
    const { alice, bob, code, showInstead, evesAnswer } = await start();
    const { invitations } = await alice.session.catalog();
    await answer(bob, code, "bob");
    await admitted(alice);
    await alice.session.updateCatalog((catalog) => Object.assign(catalog, { invitations }));
    showInstead(await evesAnswer(decodeCode(kind, code)));
    expect(await admitted(alice)).toEqual(["bob"]);
  });

  test("admits no key that the relay swapped in", async () => {
    const { alice, bob, code, showInstead, evesAnswer } = await start();
    await answer(bob, code, "bob");
    showInstead(await evesAnswer({ ...decodeCode(kind, code), secret: "00".repeat(16) }));
    expect(await admitted(alice)).toEqual([]);
    expect(said(alice)).toContain("may have swapped it");
  });

  test("expires by its maker's clock, whatever the relay's says", async () => {
    const { alice, bob, code, clock } = await start();
    await answer(bob, code, "bob");
    clock.ahead = seconds;
    expect(await admitted(alice)).toEqual([]);
    await expect(answer(bob, code, "bob")).rejects.toMatchObject(dead);
  });

  test("can be withdrawn after it was answered", async () => {
    const { alice, bob, code, invite_id } = await start();
    await answer(bob, code, "bob");
    await alice.client.projects.invites({ revoke: invite_id });
    expect(await admitted(alice)).toEqual([]);
  });

  test("leads into no history but the one that it names", async () => {
    const { alice, bob, code } = await start();
    const real = decodeCode(kind, code);
    const other = encodeCode({ ...real, head: { ...real.head, hash: "ab".repeat(32) } });
    await answer(bob, other, "bob");
    await admitted(alice);
    await expect(answer(bob, other, "bob")).rejects.toMatchObject({ code: "INTEGRITY_ERROR" });
    expect(await titles(bob)).toEqual([]);
  });

  test("survives lost replies on both sides", async () => {
    const { alice, bob, code } = await start();
    bob.network.alter = () => fail("RELAY_UNREACHABLE", "Lost.");
    await expect(answer(bob, code, "bob")).rejects.toMatchObject({ code: "RELAY_UNREACHABLE" });
    bob.network.alter = (_method, reply) => reply;
    expect((await answer(bob, code, "bob")).pending).toBe(true);
    alice.network.loseReplies = true;
    expect(await admitted(alice)).toEqual(["bob"]);
    expect(await titles(bob)).toEqual(["Secret"]);
  });

  test("both sides can wait for each other", async () => {
    const { alice, bob, code, invite_id: waitFor } = await start();
    const joins = kind === "pairing" ? bob.client.login : bob.client.projects.join;
    const admits = kind === "pairing" ? alice.client.devices.list : alice.client.projects.invites;
    const [, joined] = await Promise.all([admits({ waitFor }), joins(code, { wait: true })]);
    expect(joined.pending).toBe(false);
  });

  test("with any one character changed, it is refused before anything is sent", async () => {
    const { code } = await start();
    for (let at = 0; at < code.length; at++) {
      const mistyped = code.slice(0, at) + (code[at] === "A" ? "B" : "A") + code.slice(at + 1);
      expect(() => decodeCode(kind, mistyped)).toThrow(/^That is/);
    }
  });
});
