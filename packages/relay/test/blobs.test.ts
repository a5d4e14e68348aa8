import { randomBytes, randomUUID } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { MOST_BLOB_BYTES, PIECE_BYTES } from "@openmates/protocol";
import { describe, expect, test } from "vitest";
import { collect, DATABASES, failure, openRelay } from "./setups.ts";

for (const { name, skip, fresh } of DATABASES) {
  describe.skipIf(skip)(`blobs on ${name}`, () => {
    async function start(options = {}) {
      const location = await fresh();
      const setup = await openRelay(location, options);
      const owner = await setup.author().found();
      const task = await owner.create();
      const comment = { subject: task, item: randomUUID() };
      return {
        ...setup,
        location,
        owner,
        task,
        comment,
        put: (chunks, by = owner) => by.transport.putBlob(owner.project, comment, chunks),
        get: (blob, by = owner) => collect(by.transport.getBlob(owner.project, comment, blob)),
        attach: (...blobs) =>
          owner.commit({ type: "comment.add", task, comment: comment.item, text: owner.part(), blobs }),
      };
    }

    test("any size comes back the same, however it was cut", async () => {
      const { put, get } = await start();
      for (const size of [0, 1, PIECE_BYTES, PIECE_BYTES + 1, 2 * PIECE_BYTES]) {
        const bytes = randomBytes(size);

        const blob = await put([bytes]);

        expect(await put([bytes.subarray(0, 70_000), Buffer.alloc(0), bytes.subarray(70_000)])).toEqual(blob);
        expect([blob.size, (await get(blob)).equals(bytes)]).toEqual([size, true]);
      }
    });

    test("a commit can name only what was uploaded for its own owner", async () => {
      const { owner, task, put, attach } = await start();
      const elsewhere = await owner.transport.putBlob(owner.project, { subject: task, item: "" }, [randomBytes(9)]);
      const blob = await put([randomBytes(9)]);

      expect(await failure(attach(blob, elsewhere))).toMatchObject({ code: "NOT_FOUND" });
      expect(await failure(attach({ ...blob, size: 8 }))).toMatchObject({ code: "NOT_FOUND" });
      expect((await attach(blob)).head.seq).toBe(4);
    });

    test("an altered or cut blob is an integrity error", async () => {
      const { put, get, database } = await start();
      const blob = await put([randomBytes(PIECE_BYTES + 9)]);

      for (const size of [9, 8]) {
        await database.query("UPDATE blob_pieces SET bytes = ?1 WHERE slot = 1", randomBytes(size));
        expect(await failure(get(blob))).toMatchObject({ code: "INTEGRITY_ERROR" });
      }
    });

    test("deleting the task erases its comment's blob, and frees the quota", async () => {
      const { owner, task, put, get, attach, count, relay, location } = await start({ quotaBytes: 3 * PIECE_BYTES });
      const [bytes, card] = [randomBytes(2 * PIECE_BYTES), randomBytes(64)];
      const blob = await put([bytes]);
      await attach(blob);
      await owner.commit({ type: "task.update", task, base: 1, card: owner.part(card) });
      expect(await failure(put([randomBytes(2 * PIECE_BYTES)]))).toMatchObject({ code: "LIMIT_EXCEEDED" });

      await owner.commit({ type: "task.delete", task, base: 2 });
      expect(await failure(get(blob))).toMatchObject({ code: "NOT_FOUND" });
      await relay.sweep();

      expect([await count("blob_pieces"), await count("blobs")]).toEqual([0, 0]);
      for (const file of name === "SQLite" ? readdirSync(dirname(location)) : []) {
        const content = readFileSync(join(dirname(location), file));
        expect([content.includes(bytes.subarray(0, 32)), content.includes(card)]).toEqual([false, false]);
      }
      expect((await put([randomBytes(2 * PIECE_BYTES)])).size).toBe(2 * PIECE_BYTES);
    });

    test("an upload that no commit names expires after a day", async () => {
      const { put, get, attach, clock, relay, count } = await start();
      const [kept, abandoned] = [await put([randomBytes(9)]), await put([randomBytes(9)])];
      await attach(kept);
      await relay.sweep();
      expect(await get(abandoned)).toHaveLength(9);

      for (const days of [1, 2]) {
        clock.ahead = days * 90_000;
        await relay.sweep();
      }

      expect(await failure(get(abandoned))).toMatchObject({ code: "NOT_FOUND" });
      expect([(await get(kept)).length, await count("blob_pieces")]).toEqual([9, 1]);
    });

    test("a moved log may lack its blobs, and keeps those that are copied after it", async () => {
      const { owner, comment, put, attach } = await start();
      const bytes = randomBytes(9);
      const blob = await put([bytes]);
      await attach(blob);
      const { connect, clock, relay } = await openRelay(await fresh());
      const read = () => collect(connect(owner).getBlob(owner.project, comment, blob));

      await connect(owner).extend(owner.project, await owner.log(), true);
      expect(await failure(read())).toMatchObject({ code: "NOT_FOUND" });
      await connect(owner).putBlob(owner.project, comment, [bytes]);
      clock.ahead = 90_000;
      await relay.sweep();

      expect(await read()).toEqual(bytes);
    });

    test("a viewer reads but cannot upload, and a removed member does neither", async () => {
      const { owner, author, put, get } = await start();
      const viewer = await owner.admit(author(), "viewer");
      const blob = await put([randomBytes(9)]);

      expect(await get(blob, viewer)).toHaveLength(9);
      expect(await failure(put([randomBytes(9)], viewer))).toMatchObject({ code: "FORBIDDEN" });
      await owner.commit({ type: "member.remove", account: viewer.account });
      expect(await failure(get(blob, viewer))).toMatchObject({ code: "FORBIDDEN" });
      expect(await failure(put([randomBytes(9)], viewer))).toMatchObject({ code: "FORBIDDEN" });
    });

    test("a piece counts once, and must come in order, full and within the limit", async () => {
      const { owner, comment, relay, count } = await start();
      const send = (index, size = PIECE_BYTES) =>
        relay.putPiece(
          owner,
          owner.project,
          { ...comment, upload: "ab".repeat(16), index, last: false },
          randomBytes(size),
        );
      await send(0);
      await send(0);

      expect(await failure(send(2))).toMatchObject({ code: "INVALID_INPUT" });
      expect(await failure(send(1, 9))).toMatchObject({ code: "INVALID_INPUT" });
      expect(await failure(send(MOST_BLOB_BYTES / PIECE_BYTES))).toMatchObject({ code: "LIMIT_EXCEEDED" });
      expect(await count("blob_pieces")).toBe(1);
    });
  });
}
