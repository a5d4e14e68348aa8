import { describe, expect, test } from "vitest";
import { freshPostgres, lacksPostgres } from "../../../test/support/postgres.ts";
import { lockLog } from "../src/store/logs.ts";
import { DATABASES, openRelay } from "./setups.ts";

describe.for(DATABASES)("on $name", ({ skip, fresh }) => {
  test.skipIf(skip)("pushes to many projects share transactions, and each is judged by its own log", async () => {
    const { author, database } = await openRelay(await fresh());
    const authors = await Promise.all(Array.from({ length: 80 }, () => author().found()));
    const task = await authors[0].create();
    const { transaction } = database;
    let transactions = 0;
    database.transaction = (...call) => {
      transactions++;
      return transaction(...call);
    };

    const replies = await Promise.all(authors.map((one) => one.send(one.sign([one.creation(task)]))));

    expect(transactions).toBeLessThan(10);
    expect(replies.map(({ refusal }) => !!refusal)).toEqual(authors.map((_, index) => index === 0));
    for (const [index, one] of authors.entries()) {
      const log = await one.log();
      expect([log.length, log[2].hash, log[2].lifecycle[0].task]).toEqual([3, replies[index].head.hash, task]);
    }
  });
});

test.skipIf(lacksPostgres)(
  "a project that is locked holds up no other, and its own push lands afterwards",
  async () => {
    const { author, database } = await openRelay(await freshPostgres());
    const authors = await Promise.all(Array.from({ length: 10 }, () => author().found()));
    const locked = authors[5];
    let pushes = [];

    await database.transaction(async (sql) => {
      await lockLog(sql, locked.project);
      pushes = authors.map((one) => one.create());
      await Promise.all(pushes.toSpliced(5, 1));
      expect(await locked.log()).toHaveLength(2);
    });

    await pushes[5];
    expect(await locked.log()).toHaveLength(3);
  },
);
