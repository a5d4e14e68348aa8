import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test } from "vitest";
import { freshPostgres, lacksPostgres, postgresCluster } from "../../../test/support/postgres.ts";
import { connectHttp } from "../../host/src/session/node-http.ts";
import { startRelay } from "../src/server.ts";
import { openDatabase } from "../src/store/open.ts";
import { Author } from "./author.ts";
import { failure, openRelay } from "./setups.ts";

const note = (sql, name) => sql.query("INSERT INTO settings VALUES (?1, '')", name);
const terminate = async (url, where) =>
  (await postgresCluster()).query(
    url,
    `SELECT count(pg_terminate_backend(pid, 5000)) FROM pg_stat_activity
    WHERE datname = current_database() AND pid <> pg_backend_pid() AND ${where}`,
  );

describe.skipIf(lacksPostgres)("Postgres faults", () => {
  test("relays that start at once on an empty database share one schema and make one token", async () => {
    const database = await freshPostgres();

    const relays = await Promise.all(Array.from({ length: 5 }, () => startRelay({ database })));
    await Promise.all(relays.map(({ close }) => close()));

    expect(relays.filter(({ madeToken }) => madeToken)).toHaveLength(1);
  });

  test("a password that is not percent-encoded is refused, but an @ among the options is not", async () => {
    const url = new URL(await freshPostgres());
    // Were it let through, it would reach only this test's own server.
    const bare = (mark) => `postgres://${url.host}${mark}secret@${url.host}${url.pathname}`;
    for (const mark of "/#?") await expect(openDatabase(bare(mark))).rejects.toThrow("Percent-encode");
    await (await openDatabase(`${url}?application_name=relay@home`)).close();
  });

  test("a newer schema is refused, and a wrong password is not repeated", async () => {
    const url = await freshPostgres();
    const { database } = await openRelay(url);
    await database.query("INSERT INTO openmates_migrations VALUES (99)");

    expect(await failure(openDatabase(url))).toMatchObject({ code: "UPGRADE_REQUIRED" });
    const { code, message } = await failure(openDatabase(url.replace(/:[\w-]+@/, ":hunter2@")));
    expect([code, message.includes("hunter2")]).toEqual(["STORAGE_ERROR", false]);
  });

  test("a write that loses its connection leaves no row, early or late, while others commit", async () => {
    const url = await freshPostgres();
    const { database, count } = await openRelay(`${url}?max=2`);
    let late: Promise<{ code: string }>;

    const long = failure(
      database.transaction(async (sql) => {
        await note(sql, "long early");
        const [{ pid }] = await sql.query("SELECT pg_backend_pid() AS pid");
        late = terminate(url, `pid = ${pid}`).then(async () => {
          const short = (_, index) => database.transaction((other) => note(other, `short ${index}`));
          await Promise.all(Array.from({ length: 20 }, short));
          return failure(note(sql, "long late"));
        });
        await late;
      }),
    );

    expect([(await long).code, (await late).code]).toEqual(["STORAGE_ERROR", "STORAGE_ERROR"]);
    expect([await count("settings"), await count("settings WHERE name LIKE 'long%'")]).toEqual([20, 0]);
  });

  test.for([1, 2])("transactions among hundreds of queries on %i connections keep to themselves", async (size) => {
    const { database, count } = await openRelay(`${await freshPostgres()}?max=${size}`);
    const undone = (index) =>
      failure(
        database.transaction(async (sql) => {
          await note(sql, `undone ${index}`);
          await sleep(1);
          throw new Error("undo");
        }),
      );

    await Promise.all(
      Array.from({ length: 600 }, (_, index) => (index % 20 ? note(database, `plain ${index}`) : undone(index))),
    );

    expect([await count("settings"), await count("settings WHERE name LIKE 'undone%'")]).toEqual([570, 0]);
    expect(await count("pg_stat_activity WHERE state LIKE 'idle in transaction%'")).toBe(0);
  });

  test("a watcher catches up when its relay's listener is dropped", async () => {
    const url = await freshPostgres();
    const [writing, watching] = [await openRelay(url), await openRelay(url)];
    const owner = await writing.author().found();
    const waiting = watching.connect(owner).wait(owner.project, 2);
    await expect.poll(() => terminate(url, "query ILIKE 'listen%'")).toBe("1");
    const started = Date.now();

    await owner.create();

    expect((await waiting).head.seq).toBe(3);
    expect(Date.now() - started, "sooner than the periodic recheck").toBeLessThan(4000);
  });

  test("through restarts and a crash under load, every acknowledged commit is there once", async () => {
    const database = await freshPostgres();
    const relays = [await startRelay({ database, signupToken: "t" }), await startRelay({ database, signupToken: "t" })];
    onTestFinished(() => Promise.all(relays.map(({ close }) => close())));
    const owner = new Author();
    const ways = await Promise.all(relays.map(({ url }) => connectHttp({ url, token: "t" }, owner.signer)));
    await Object.assign(owner, { transport: ways[0] }).found();
    const acknowledged = [];
    const failures = [];
    let running = true;

    async function write(transport) {
      while (running) {
        const change = owner.creation();
        const signed = owner.sign([change]);
        for (;;) {
          const reply = await transport.push(owner.project, signed, 1e9).catch(({ code }) => void failures.push(code));
          if (reply) expect([undefined, "DUPLICATE_INTENT"]).toContain(reply.refusal?.code);
          await sleep(5);
          if (reply) break;
        }
        acknowledged.push(change.task);
      }
    }
    const writers = Array.from({ length: 8 }, (_, index) => write(ways[index % 2]));
    for (const mode of ["fast", "immediate", undefined]) {
      const goal = acknowledged.length + 40;
      await expect.poll(() => acknowledged.length, { timeout: 20_000 }).toBeGreaterThan(goal);
      if (mode) await (await postgresCluster()).restart(mode);
    }
    running = false;
    await Promise.all(writers);

    const stored = (await owner.log()).flatMap(({ lifecycle }) => lifecycle.map(({ task }) => task));
    expect(stored.sort()).toEqual(acknowledged.sort());
    expect(new Set(failures)).toEqual(new Set(["RELAY_UNREACHABLE"]));
  });
});
