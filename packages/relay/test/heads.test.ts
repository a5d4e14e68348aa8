import { signHead } from "@openmates/protocol";
import { describe, expect, test } from "vitest";
import { DATABASES, openRelay } from "./setups.ts";

for (const { name, skip, fresh } of DATABASES) {
  describe.skipIf(skip)(`signed heads on ${name}`, () => {
    test("go with a pull that asks, the highest first, across processes, and are none of the log's rows", async () => {
      const location = await fresh();
      const [one, other] = [await openRelay(location), await openRelay(location)];
      const [owner, member] = [await one.author().found(), one.author()];
      const { project } = owner;
      await owner.admit(member);
      const lower = signHead(member.signer, project, owner.head, 2);
      await owner.create();
      const higher = signHead(owner.signer, project, owner.head, 1);
      const trade = async (transport, own, most) => (await transport.pull(project, 0, { heads: { own, most } })).heads;

      await trade(member.transport, lower, 0);
      await trade(owner.transport, higher, 0);
      const elsewhere = other.connect(owner);
      await expect.poll(() => trade(elsewhere, higher, 5), { timeout: 20_000 }).toEqual([higher, lower]);
      expect(await trade(elsewhere, higher, 1)).toEqual([higher]);
      expect(await elsewhere.pull(project, 0)).not.toHaveProperty("heads");
      expect(JSON.stringify(await elsewhere.rows(project, ""))).not.toContain(higher.signature);
    });
  });
}
