import { randomBytes, randomUUID } from "node:crypto";
import { describe, expect, test } from "vitest";
import { DATABASES, openRelay } from "./setups.ts";

const [HOUR, DAY] = [3600, 86_400];
const YEAR = 365 * DAY;

for (const { name, skip, fresh } of DATABASES) {
  describe.skipIf(skip)(`a relay's wrong clock, on ${name}`, () => {
    async function start() {
      const { author, relay, database, clock, count } = await openRelay(await fresh());
      const owner = await author().found();
      const { project, transport } = owner;
      const comment = { subject: await owner.create(), item: randomUUID() };
      return {
        clock,
        /** One of each thing that expires. */
        async leave() {
          await transport.putBlob(project, comment, [randomBytes(9)]);
          await transport.putSlot(project, "beat", Uint8Array.of(1));
          await transport.mail(project, { action: "open", ticket: "ab".repeat(32), seconds: DAY });
          const expires = Math.floor(Date.now() / 1000) + clock.ahead + DAY;
          const delivery = "INSERT INTO deliveries (log, hook, expires, sealed) VALUES (1, 'hook', ?1, ?2)";
          await database.query(delivery, expires, Uint8Array.of(1));
        },
        async leftAt(...times) {
          for (const time of times) {
            clock.ahead = time;
            await relay.sweep();
          }
          return Promise.all(["blobs", "slots", "mailboxes", "deliveries"].map(count));
        },
      };
    }

    test("erases nothing for a day after a leap", async () => {
      const { leave, leftAt } = await start();
      await leave();
      expect(await leftAt(0, YEAR, YEAR + HOUR, YEAR + 20 * HOUR, 0, YEAR)).toEqual([1, 1, 1, 1]);
      expect(await leftAt(YEAR + DAY + HOUR)).toEqual([0, 0, 0, 0]);
    });

    test("keeps what came while it was behind, once it is corrected", async () => {
      const { leave, leftAt } = await start();
      await leftAt(-YEAR);
      await leave();
      expect(await leftAt(0, HOUR)).toEqual([1, 1, 1, 1]);
    });

    test("does not hold an abandoned upload or a slot for a year", async () => {
      const { leave, leftAt, clock } = await start();
      clock.ahead = YEAR;
      await leave();
      expect((await leftAt(0, 2 * DAY, 4 * DAY)).slice(0, 2)).toEqual([0, 0]);
    });
  });
}
