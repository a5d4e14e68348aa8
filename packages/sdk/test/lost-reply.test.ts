import { expect, test } from "vitest";
import { fail } from "../../../test/support/sdk.ts";
import { testTeam } from "../../../test/support/team.ts";

test("a claim whose reply was lost is not called refused when the relay then turns the device away", async () => {
  const { alice } = await testTeam({ alice: "owner" });
  await alice.client.tasks.create({ title: "Work" });
  let pushed = false;
  alice.network.alter = (method, reply) => {
    if (pushed) fail("FORBIDDEN", "This device's access has expired.");
    pushed = method === "push";
    return pushed ? fail("RELAY_UNREACHABLE", "The relay did not answer.") : reply;
  };

  await expect(alice.client.tasks.claim()).rejects.toThrow("access has expired. It may have landed");

  alice.network.alter = (_method, reply) => reply;
  expect(await alice.client.tasks.show("1")).toMatchObject({ claimed_by: "alice" });
});
