import { LIMITS } from "@openmates/protocol";
import { describe, expect, test } from "vitest";
import { DATABASES, failure, openRelay } from "./setups.ts";

const upload = "ab".repeat(16);

for (const { name, skip, fresh } of DATABASES) {
  describe.skipIf(skip)(`fragments on ${name}`, () => {
    test("join across processes, once, for their own device alone, within bounds, and expire", async () => {
      const location = await fresh();
      const [one, other] = [await openRelay(location), await openRelay(location)];
      const [{ device }, second] = [await one.author().found(), await one.author().found()];
      const put = (offset, text, id = upload) =>
        one.relay.putFragment({ device }, { upload: id, offset }, Buffer.from(text));
      const join = async (offset, text, by = device) =>
        Buffer.from(await other.relay.joinFragments({ device: by }, { upload, offset }, Buffer.from(text))).toString();
      const lost = { code: "RELAY_UNREACHABLE" };

      await put(0, "abcd");
      await put(0, "ab");
      await put(2, "cdefgh");
      expect(await failure(join(4, "xxxx", second.device))).toMatchObject(lost);
      expect(await join(4, "efgh")).toBe("abcdefgh");
      expect(await failure(join(4, "efgh"))).toMatchObject(lost);
      await put(1, "bcd");
      expect(await failure(join(4, "efgh"))).toMatchObject(lost);

      const stranger = one.relay.putFragment({ device: one.author().device }, { upload, offset: 0 }, Buffer.of(1));
      expect(await failure(stranger)).toMatchObject({ code: "UNAUTHORIZED" });
      expect(await failure(put(LIMITS.replyBytes, "a"))).toMatchObject({ code: "LIMIT_EXCEEDED" });

      for (const id of ["c", "d", "e", "f"]) {
        one.clock.ahead += 10;
        await put(0, new Uint8Array(LIMITS.replyBytes), id.repeat(32));
      }
      const kept = await one.database.query("SELECT slot FROM slots ORDER BY slot");
      expect(kept.map(({ slot }) => slot.split("/")[1][0])).toEqual(["d", "e", "f"]);
      one.clock.ahead = 13 * 60 * 60;
      await one.relay.sweep();
      expect(await one.count("slots")).toBe(0);
    });
  });
}
