import { LIMITS } from "@openmates/protocol";
import { describe, expect, test } from "vitest";
import { DATABASES, failure, openRelay } from "./setups.ts";

for (const { name, skip, fresh } of DATABASES) {
  describe.skipIf(skip)(`slots on ${name}`, () => {
    test("hold each device's last value, for members alone, within bounds, across processes", async () => {
      const location = await fresh();
      const [one, other] = [await openRelay(location), await openRelay(location)];
      const owner = await one.author().found();
      const put = (slot, ...bytes) => owner.transport.putSlot(owner.project, slot, Uint8Array.from(bytes));
      const read = async (slot) =>
        (await other.connect(owner).readSlot(owner.project, slot)).map((bytes) => [...bytes]);
      await put("beat", 1);
      await put("beat", 2, 3);
      expect(await read("beat")).toEqual([[2, 3]]);
      await put("beat");
      expect(await read("beat")).toEqual([]);

      const { transport: stranger } = one.author();
      for (const call of [
        () => stranger.readSlot(owner.project, "beat"),
        () => stranger.putSlot(owner.project, "beat", Uint8Array.of(1)),
      ])
        expect(await failure(call())).toMatchObject({ code: "PROJECT_NOT_FOUND" });
      const tooLong = owner.transport.putSlot(owner.project, "beat", new Uint8Array(LIMITS.slotBytes + 1));
      expect(await failure(tooLong)).toMatchObject({ code: "LIMIT_EXCEEDED" });

      for (let slot = 0; slot < 40; slot++) await put(`slot-${slot}`, slot);
      expect([await one.count("slots"), await read("slot-39")]).toEqual([32, [[39]]]);
      other.clock.ahead = 24 * 60 * 60 + 1;
      expect(await read("slot-39")).toEqual([]);
      await other.relay.sweep();
      expect(await one.count("slots")).toBe(0);
    });
  });
}
