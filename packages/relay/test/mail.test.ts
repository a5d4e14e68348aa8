import { describe, expect, test } from "vitest";
import { DATABASES, failure, openRelay } from "./setups.ts";

const ticket = "ab".repeat(32);
const CLOSED = { open: false, answer: null };

for (const { name, skip, fresh } of DATABASES) {
  describe.skipIf(skip)(`mailboxes on ${name}`, () => {
    async function start() {
      const setup = await openRelay(await fresh());
      const [owner, stranger] = [await setup.author().found(), setup.author(false)];
      const call = (by, request, project = owner.project) => by.transport.mail(project, { ticket, ...request });
      await call(owner, { action: "open", seconds: 600 });
      return { ...setup, owner, stranger, call };
    }

    test("a box keeps its first answer until its opener closes it", async () => {
      const { owner, stranger, call } = await start();
      const answers = ["01", "02", "03"].map((answer) => call(stranger, { action: "answer", answer }));
      const kept = new Set((await Promise.all(answers)).map(({ answer }) => answer));
      expect(kept.size).toBe(1);
      expect(await call(stranger, { action: "close" })).toEqual({ open: true, answer: [...kept][0] });
      expect(await call(owner, { action: "close" })).toEqual(CLOSED);
      expect(await call(stranger, { action: "answer", answer: "04" })).toEqual(CLOSED);
    });

    test("a box expires", async () => {
      const { stranger, call, clock } = await start();
      clock.ahead = 601;
      expect(await call(stranger, { action: "answer", answer: "01" })).toEqual(CLOSED);
    });

    test("a stranger cannot tell a project from a missing one", async () => {
      const { stranger, call } = await start();
      const [nowhere, guess] = ["ee".repeat(32), "cd".repeat(32)];
      const open = { action: "open", seconds: 60, ticket: guess };
      expect(await failure(call(stranger, open))).toEqual(await failure(call(stranger, open, nowhere)));
      expect((await failure(call(stranger, open))).code).toBe("PROJECT_NOT_FOUND");
      expect(await call(stranger, { action: "read", ticket: guess })).toEqual(CLOSED);
      expect(await stranger.transport.home()).toBeNull();
    });
  });
}
