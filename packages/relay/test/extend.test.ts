import { randomBytes } from "node:crypto";
import { encodeEntry, entryHash } from "@openmates/protocol";
import { describe, expect, test } from "vitest";
import { DATABASES, failure, openRelay } from "./setups.ts";

for (const { name, skip, fresh } of DATABASES) {
  describe.skipIf(skip)(`uploading a log to ${name}`, () => {
    /** Entries 3 to 5 create tasks, 6 deletes the second, and 7 admits a member. */
    async function start(options = {}) {
      const source = await openRelay(":memory:");
      const target = await openRelay(await fresh(), options);
      const owner = await source.author().found();
      const [, doomed] = [await owner.create(), await owner.create(), await owner.create()];
      const beforeDeletion = await owner.log();
      await owner.commit({ type: "task.delete", task: doomed, base: 1 });
      const member = await owner.admit(source.author());
      const { project } = owner;
      const upload = (entries, last = false, by = owner) => target.connect(by).extend(project, entries, last);
      const pull = () => target.connect(owner).pull(project, 0);
      return { ...target, source, owner, member, project, log: await owner.log(), beforeDeletion, upload, pull };
    }

    test.for([1, 2, 7])("in pages of %i, each sent twice, the copy is exact and takes writes", async (size) => {
      const { owner, member, project, log, upload, pull, connect, count } = await start();

      for (let first = 0; first < log.length; first += size) {
        for (const _ of ["sent", "repeated"]) await upload(log.slice(first, first + size), first + size >= log.length);
      }

      expect((await pull()).entries.map(encodeEntry)).toEqual(log.map(encodeEntry));
      expect(await connect(owner).rows(project, "")).toEqual(await owner.transport.rows(project, ""));
      expect([await count("stages"), await count("derived_rows WHERE log < 0")]).toEqual([0, 0]);
      member.transport = connect(member, false);
      expect((await member.commit(member.creation())).head.seq).toBe(8);
    });

    test("readers see nothing past a missing part until its deletion arrives", async () => {
      const { log, upload, pull } = await start();
      await upload(log.slice(0, 3));

      await upload(log.slice(3, 5));
      expect((await pull()).entries).toHaveLength(3);
      expect(await failure(upload([], true))).toMatchObject({ code: "INTEGRITY_ERROR" });

      await upload(log.slice(5, 6));
      expect((await pull()).entries).toHaveLength(6);
    });

    test("a deletion in the upload erases a part that the relay already had", async () => {
      const { log, beforeDeletion, upload, pull } = await start();
      await upload(beforeDeletion, true);
      expect((await pull()).entries[3].parts).not.toEqual([null]);

      await upload(log, true);

      expect((await pull()).entries[3].parts).toEqual([null]);
    });

    test("a push, or a day, drops an unfinished upload", async () => {
      const { owner, log, upload, connect, count, clock, relay } = await start();
      await upload(log.slice(0, 3));
      await upload(log.slice(3, 5));
      await relay.sweep();
      expect(await count("entries")).toBe(5);
      for (const days of [1, 2]) {
        clock.ahead = days * 90_000;
        await relay.sweep();
      }
      expect([await count("entries"), await count("stages")]).toEqual([3, 0]);

      await upload(log.slice(3, 5));
      Object.assign(owner, { transport: connect(owner), head: { seq: 3, hash: log[2].hash } });
      await owner.create();

      expect([await count("entries"), await count("derived_rows WHERE log < 0")]).toEqual([4, 0]);
      for (const entries of [log, log.slice(4), log.slice(6)]) {
        expect(await failure(upload(entries, true))).toMatchObject({ code: "UNKNOWN_HEAD" });
      }
    });

    test("an altered entry is refused and leaves nothing behind", async () => {
      const { beforeDeletion, upload, count } = await start();
      const [first, second, third] = beforeDeletion;
      const forged = { ...third, signature: randomBytes(64) };

      for (const entry of [
        { ...forged, hash: entryHash(second.hash, forged) },
        { ...third, parts: [randomBytes(64)] },
        { ...third, lifecycle: [] },
      ]) {
        expect(await failure(upload([first, second, entry], true))).toMatchObject({ code: "INTEGRITY_ERROR" });
      }
      expect(await count("logs")).toBe(0);
    });

    test("only a member whom the relay knows can upload, from whichever entry added them", async () => {
      const { member, project, log, upload, pull, connect, author } = await start();

      expect(await failure(connect(member, false).extend(project, log, true))).toMatchObject({ code: "UNAUTHORIZED" });
      expect(await failure(upload(log, true, author()))).toMatchObject({ code: "FORBIDDEN" });
      await upload(log.slice(0, 3), false, member);
      expect(await failure(pull())).toMatchObject({ code: "PROJECT_NOT_FOUND" });

      await upload(log.slice(3), true, member);
      expect((await pull()).entries).toHaveLength(7);
    });

    test("an upload keeps removals, and counts against the quota", async () => {
      const { owner, member, project, upload, connect } = await start({ quotaBytes: 20_000 });
      const { head } = await owner.commit({ type: "member.remove", account: member.account }, owner.newEpoch(owner));
      await owner.create();
      await upload(await owner.log(), true);
      await owner.create(randomBytes(20_000));

      expect((await connect(member).pull(project, 0)).head).toEqual(head);
      expect(await failure(upload(await owner.log(), true))).toMatchObject({ code: "LIMIT_EXCEEDED" });
    });
  });
}
