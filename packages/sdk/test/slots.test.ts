import { expect, test } from "vitest";
import { testTeam } from "../../../test/support/team.ts";
import { putSlot, readSlot } from "../src/live/slots.ts";

test("a slot's value is sealed, and counts only as its device signed it for that slot", async () => {
  const { alice, bob } = await testTeam({ alice: "owner", bob: "member" });
  const [writer, reader] = [await alice.session.project(), await bob.session.project()];
  await putSlot(writer, "one", { step: "SECRET-STEP" });
  expect(await readSlot(reader, "one")).toMatchObject([
    { device: alice.session.device.id, value: { step: "SECRET-STEP" } },
  ]);

  const stored = Buffer.from((await (await reader.connect()).transport.readSlot(reader.id, "one"))[0]);
  expect(stored.includes("SECRET-STEP")).toBe(false);
  const serve = (bytes) => (bob.network.alter = (method, reply) => (method === "readSlot" ? [bytes] : reply));
  serve(stored);
  expect(await readSlot(reader, "another")).toEqual([]);
  for (let at = 0; at < stored.length; at += 17) {
    serve(stored.map((byte, index) => (index === at ? byte ^ 1 : byte)));
    expect(await readSlot(reader, "one")).toEqual([]);
  }
});
