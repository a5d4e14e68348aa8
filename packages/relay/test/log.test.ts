import { randomBytes, randomUUID } from "node:crypto";
import { EMPTY_HEAD, encodeEntry, LIMITS, LogChecker, NO_HASH } from "@openmates/protocol";
import { describe, expect, test } from "vitest";
import { DATABASES, failure, openRelay } from "./setups.ts";

const NOWHERE = "ee".repeat(32);
const seqs = ({ entries }) => entries.map(({ seq }) => seq);
const claim = (task) => ({ type: "task.update", task, base: 1, status: "in_progress", action: "claim" });

for (const { name, skip, fresh } of DATABASES) {
  describe.skipIf(skip)(`a log on ${name}`, () => {
    async function start(options = {}) {
      const location = await fresh();
      const setup = await openRelay(location, options);
      return { ...setup, location, owner: await setup.author().found() };
    }

    test("what is pushed reads back as a log that a client verifies, with the same rows", async () => {
      const { owner } = await start();
      const task = await owner.create();
      await owner.commit(...Array.from({ length: 150 }, () => owner.creation()));
      const reply = await owner.commit({ type: "task.update", task, base: 1, status: "done" });

      const log = await owner.log();
      const source = { rows: async () => new Map(), hashAt: async () => undefined };
      const { changed } = await new LogChecker(owner.project, EMPTY_HEAD, source, { everySignature: true }).check(log);
      const { rows } = await owner.transport.rows(owner.project, "");

      expect(log.at(-1).lifecycle).toEqual([{ change: 0, task, from: "todo", to: "done" }]);
      expect(reply.entries.map(encodeEntry)).toEqual([encodeEntry(log.at(-1))]);
      expect(rows.map(([key]) => key)).toEqual([...changed.keys()].sort());
      expect(new Map(rows.map(([key, json]) => [key, JSON.parse(json)]))).toEqual(changed);
      expect((await owner.transport.rows(owner.project, rows.at(-1)[0])).rows).toEqual([]);
    });

    test("a refusal changes nothing and comes with the entries that the writer lacks", async () => {
      const { owner, author } = await start();
      const task = await owner.create();
      const member = await owner.admit(author());
      await owner.commit(claim(task));

      const reply = await member.send(member.sign([member.creation(), claim(task)]));

      expect(reply).toMatchObject({ refusal: { code: "VERSION_CONFLICT" }, head: owner.head });
      expect(seqs(reply)).toEqual([5]);
    });

    test("a repeated commit lands once, a founding one too", async () => {
      const { author } = await start();
      const owner = author();
      const founding = owner.founding();
      await owner.send(founding);
      const signed = owner.sign([owner.newEpoch(owner)]);
      await owner.send(signed);

      for (const again of [founding, signed]) {
        expect(await owner.send(again)).toMatchObject({ refusal: { code: "DUPLICATE_INTENT" }, head: { seq: 2 } });
      }
    });

    test("a commit must be the caller's own, whole, and built on this log", async () => {
      const { owner, author } = await start();
      const member = await owner.admit(author());
      const signed = owner.sign([owner.creation()]);
      const refusal = async (sender, commit) => (await sender.send(commit)).refusal?.code;
      const seen = { seq: 2, hash: NOWHERE };

      expect(await refusal(member, signed)).toBe("FORBIDDEN");
      expect(await refusal(owner, { ...signed, signature: randomBytes(64) })).toBe("INVALID_COMMIT");
      expect(await refusal(owner, { ...signed, parts: [randomBytes(64)] })).toBe("INVALID_COMMIT");
      expect(await refusal(owner, { ...signed, parts: [] })).toBe("INVALID_COMMIT");
      expect(await refusal(owner, { ...signed, parts: [Buffer.alloc(LIMITS.requestBytes)] })).toBe("LIMIT_EXCEEDED");
      expect(await refusal(owner, owner.sign([owner.creation()], { seen }))).toBe("UNKNOWN_HEAD");
      expect(await refusal(owner, owner.sign([owner.creation()], { project: NOWHERE }))).toBe("INVALID_COMMIT");
      expect(await refusal(owner, signed)).toBeUndefined();
    });

    test("of 32 claims through four relays exactly one wins, 20 times over", async () => {
      const { owner, location } = await start();
      const relays = await Promise.all(Array.from({ length: 4 }, () => openRelay(location)));
      for (let round = 0; round < 20; round++) {
        const task = await owner.create();
        const push = (_, index) =>
          relays[index % 4].connect(owner).push(owner.project, owner.sign([claim(task)]), owner.head.seq);

        const replies = await Promise.all(Array.from({ length: 32 }, push));

        expect(replies.filter(({ refusal }) => !refusal)).toHaveLength(1);
        for (const reply of replies) expect(seqs(reply)).toEqual([owner.head.seq + 1]);
      }
    });

    test("parallel writers all land, and each hears of everything up to its own entry", async () => {
      const { owner } = await start();
      const signed = Array.from({ length: 150 }, () => owner.sign([owner.creation()]));

      const replies = await Promise.all(signed.map((commit) => owner.transport.push(owner.project, commit, 2)));

      expect(await owner.log()).toHaveLength(152);
      for (const [index, reply] of replies.entries()) {
        expect(seqs(reply)).toEqual(Array.from({ length: reply.head.seq - 2 }, (_, offset) => offset + 3));
        expect(reply.entries.some(({ commit }) => Buffer.compare(commit, signed[index].commit) === 0)).toBe(true);
      }
    });

    test("a page ends at its limit of bytes", async () => {
      const { owner } = await start();
      for (let count = 0; count < 3; count++) await owner.create(Buffer.alloc(LIMITS.pageBytes / 2, count));

      const page = await owner.transport.pull(owner.project, 2);

      expect([page.head.seq, seqs(page)]).toEqual([5, [3, 4]]);
    });

    test("a deletion erases its owner's earlier parts and no others", async () => {
      const { owner } = await start();
      const [task, other] = [await owner.create(), await owner.create()];
      const [first, second] = [randomUUID(), randomUUID()];
      const comment = (id) => ({ type: "comment.add", task, comment: id, text: owner.part() });
      const record = { kind: "note", id: "a" };
      const present = async () => (await owner.log()).slice(2).flatMap(({ parts }) => parts.map(Boolean));
      await owner.commit(comment(first), comment(second), {
        type: "record.put",
        ...record,
        base: 0,
        value: owner.part(),
      });

      await owner.commit({ type: "comment.delete", task, comment: first });
      expect(await present()).toEqual([true, true, false, true, true]);

      await owner.commit(
        { type: "task.delete", task, base: 1 },
        { type: "record.delete", ...record, base: 1 },
        { type: "record.put", ...record, base: 2, value: owner.part() },
        { type: "task.update", task: other, base: 1, card: owner.part() },
      );
      expect(await present()).toEqual([false, true, false, false, false, true, true]);
    });

    test("a stranger gets exactly what a missing log gives, from every call", async () => {
      const { owner, author } = await start();
      const stranger = await author().found();
      const [, second] = await stranger.log();
      const { transport } = stranger;
      const owned = { subject: "log", item: "" };
      const attempts = (project) =>
        Promise.all(
          [
            transport.pull(project, 0),
            transport.wait(project, 0),
            transport.rows(project, ""),
            transport.push(project, stranger.sign([stranger.creation()], { project }), 0),
            transport.push(project, { commit: randomBytes(9), signature: randomBytes(64), parts: [] }, 0),
            transport.extend(project, [], true),
            ...[0, 1, 2, 3, 9].map((seq) => transport.extend(project, [{ ...second, seq }], true)),
            transport.extend(project, [{ ...second, seq: 0, hash: NO_HASH }], true),
            transport.putBlob(project, owned, [randomBytes(9)]),
            transport.getBlob(project, owned, { hash: NOWHERE, size: 9 }).next(),
          ].map(failure),
        );

      const hidden = await attempts(owner.project);

      expect(hidden).toEqual(await attempts(NOWHERE));
      expect(new Set(hidden.map(({ code }) => code))).toEqual(new Set(["PROJECT_NOT_FOUND"]));
    });

    test("a removed member reads up to the removal and no further, even once the account is back", async () => {
      const { owner, author } = await start();
      const member = await owner.admit(author());
      const { head } = await owner.commit({ type: "member.remove", account: member.account }, owner.newEpoch(owner));
      await owner.create();
      await owner.commit({ type: "member.add", account: member.account, role: "member" });

      const reply = await member.send(member.sign([member.creation()]));

      expect(reply).toMatchObject({ head, refusal: { code: "FORBIDDEN" } });
      expect(await member.log()).toHaveLength(head.seq);
      expect(await failure(member.transport.rows(owner.project, ""))).toMatchObject({ code: "FORBIDDEN" });
    });

    test("one who leaves sees nothing that landed in the same transaction afterwards", async () => {
      const { owner, author } = await start();
      const member = await owner.admit(author());

      const [left] = await Promise.all([
        member.commit({ type: "member.remove", account: member.account }),
        owner.commit(owner.newEpoch(owner)),
      ]);

      expect([seqs(left), owner.head.seq]).toEqual([[4], 5]);
    });

    test("a device expires by the relay's clock, whatever time it signs", async () => {
      const { owner, author, clock } = await start();
      const token = await owner.admit(author(), "agent", Math.floor(Date.now() / 1000) + 100);
      await token.create();

      clock.ahead = 101;

      for (const call of [() => token.create(), () => token.log()]) {
        expect(await failure(call())).toMatchObject({ code: "FORBIDDEN", message: expect.stringContaining("expired") });
      }
      expect(await owner.log()).toHaveLength(4);
    });

    test("a viewer cannot remove a token by signing a time past its expiry", async () => {
      const { owner, author, clock } = await start();
      const time = Math.floor(Date.now() / 1000) + 3600;
      const token = await owner.admit(author(), "agent", time);
      const viewer = await owner.admit(author(), "viewer");
      const remove = () => viewer.send(viewer.sign([{ type: "member.remove", account: token.account }], { time }));

      expect((await remove()).refusal).toMatchObject({ code: "FORBIDDEN" });
      clock.ahead = 3600;
      expect((await remove()).refusal).toBeUndefined();
    });

    test("founding needs the sign-up token, or a log that has added the device", async () => {
      const { owner, author, count } = await start();
      const newcomer = author(false);

      expect(await failure(newcomer.found())).toMatchObject({ code: "UNAUTHORIZED" });
      expect(await count("logs")).toBe(1);

      await owner.admit(newcomer, "viewer");
      expect((await newcomer.found()).head.seq).toBe(2);
    });

    test("a full project takes no more, but can remove a member and delete its way out", async () => {
      const { owner, author } = await start({ quotaBytes: 100_000 });
      const member = await owner.admit(author());
      const task = await owner.create(randomBytes(90_000));
      while ((await failure(owner.create())).code !== "LIMIT_EXCEEDED") expect(owner.head.seq).toBeLessThan(20);

      await owner.commit({ type: "member.remove", account: member.account }, owner.newEpoch(owner));
      await owner.commit({ type: "task.delete", task, base: 1 });

      expect(await failure(owner.create(randomBytes(80_000)))).toEqual({ code: "no failure" });
    });

    test("a wait ends with the next entry, through the same relay or another", async () => {
      const { owner, location, relay } = await start();
      const other = await openRelay(location);
      for (let round = 0; round < 3; round++) {
        const waits = [owner.transport, other.connect(owner)].map((way) => way.wait(owner.project, owner.head.seq));
        await new Promise((resolve) => setTimeout(resolve, 50));
        const started = Date.now();

        await owner.create();

        expect((await Promise.all(waits)).map(seqs)).toEqual([[round + 3], [round + 3]]);
        expect(Date.now() - started, "sooner than the periodic recheck").toBeLessThan(4000);
      }
      expect(relay.watching).toBe(0);
    });

    test("a wait ends when it is aborted, when the log is behind it, and when the relay closes", async () => {
      const { owner, relay } = await start();
      const { project, transport } = owner;

      await expect(transport.wait(project, 2, AbortSignal.timeout(20))).rejects.toMatchObject({ name: "TimeoutError" });
      expect((await transport.wait(project, 9)).head.seq).toBe(2);
      const waiting = transport.wait(project, 2);
      relay.drain();
      expect(await waiting).toEqual({ head: owner.head, entries: [] });
    });
  });
}
