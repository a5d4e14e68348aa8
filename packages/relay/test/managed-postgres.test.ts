import { describe, expect, onTestFinished, test } from "vitest";
import { selfSigned } from "../../../test/support/certificate.ts";
import { lacksPgBouncer, pooled } from "../../../test/support/pgbouncer.ts";
import { freshPostgres, lacksPostgres } from "../../../test/support/postgres.ts";
import { startCluster } from "../../../test/support/postgres-cluster.ts";
import { openDatabase } from "../src/store/open.ts";
import { failure, openRelay } from "./setups.ts";

const IDLE_LIMIT = "SELECT current_setting('idle_in_transaction_session_timeout') AS value";

describe.skipIf(lacksPostgres || lacksPgBouncer)("behind PgBouncer", () => {
  test.each([
    ["session mode", { pool_mode: "session" }],
    // With few sessions, each changes hands all the time.
    ["transaction mode", { pool_mode: "transaction", default_pool_size: 3 }],
    [
      "transaction mode that drops a session's settings",
      {
        pool_mode: "transaction",
        default_pool_size: 3,
        ignore_startup_parameters: "idle_in_transaction_session_timeout,enable_seqscan,jit",
      },
    ],
  ])("in %s, two relays take writes at once and wake each other's watchers", async (_name, settings) => {
    const url = `${await pooled(await freshPostgres(), settings)}?pgbouncer=true&max=5`;
    const [one, other] = await Promise.all([openRelay(url), openRelay(url)]);
    const owners = await Promise.all(Array.from({ length: 8 }, (_, index) => [one, other][index % 2].author().found()));
    const waiting = other.connect(owners[0]).wait(owners[0].project, 2);

    await Promise.all(
      owners.map(async (owner) => {
        for (let made = 0; made < 10; made++) await owner.create();
      }),
    );

    expect((await waiting).head.seq).toBeGreaterThan(2);
    for (const owner of owners) expect((await other.connect(owner).pull(owner.project, 0)).head.seq).toBe(12);
    // More reads at once than there are connections.
    await Promise.all(
      Array.from({ length: 24 }, async (_, reader) => {
        for (let value = 0; value < 50; value++)
          expect(await [one, other][reader % 2].database.query("SELECT ?1::int AS value", value)).toEqual([{ value }]);
      }),
    );
    expect(await one.database.transaction((sql) => sql.query(IDLE_LIMIT))).toEqual([{ value: "20s" }]);
  });
});

describe.skipIf(lacksPostgres)("Postgres over TLS", () => {
  test("works with each mode, checks the certificate when asked, and names a file that is missing", async () => {
    const [certificate, another] = [selfSigned(), selfSigned()];
    const cluster = await startCluster();
    onTestFinished(cluster.stop);
    const url = await cluster.createDatabase();
    await cluster.requireTls(certificate);

    for (const options of ["sslmode=require", `sslmode=verify-full&sslrootcert=${certificate.path}`]) {
      const database = await openDatabase(`${url}?${options}`);
      const rows = await database.query("SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()");
      await database.close();
      expect(rows).toEqual([{ ssl: true }]);
    }
    const refusal = async (options) => (await failure(openDatabase(`${url}?${options}`))).message;
    expect(await refusal("sslmode=disable")).toContain("no encryption");
    expect(await refusal("sslmode=verify-full")).toContain("certificate");
    expect(await refusal(`sslmode=verify-full&sslrootcert=${another.path}`)).toContain("certificate");
    expect(await refusal(`sslrootcert=${certificate.path}.gone`)).toMatch(/cannot be read.*cert\.pem\.gone/);
  });
});
