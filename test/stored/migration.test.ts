import { statSync } from "node:fs";
import { join } from "node:path";
import { build } from "rolldown";
import { expect, test, vi } from "vitest";
import { openDatabase } from "../../packages/relay/src/store/open.ts";
import { failure, openRelay } from "../../packages/relay/test/setups.ts";
import { Sqlite } from "../../packages/sqlite/src/sqlite.ts";
import { ROOT, start } from "../support/cli.ts";
import { freshPostgres, lacksPostgres, postgresCluster } from "../support/postgres.ts";
import { scratchFolder } from "../support/scratch.ts";

const FIRST = "CREATE TABLE notes (text); INSERT INTO notes VALUES ('a')";
/** Writes more than SQLite keeps in memory, and then counts for some minutes. */
const SLOW = `DELETE FROM notes; CREATE TABLE more (bytes); INSERT INTO more VALUES (zeroblob(50000000));
  WITH RECURSIVE counter (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counter LIMIT 1e9) SELECT max(n) FROM counter`;

async function notesIn(file, migrations) {
  const database = await Sqlite.open(file, { migrations });
  const notes = await database.read((sql) => sql.all("SELECT text FROM notes").map(({ text }) => text));
  await database.close();
  return notes;
}

test("a SQLite migration that is killed halfway leaves the old version, and the next attempt completes", async () => {
  const folder = scratchFolder();
  const [file, bundle] = [join(folder, "notes.db"), join(folder, "sqlite.cjs")];
  await notesIn(file, [FIRST]);
  await build({
    input: join(ROOT, "packages/sqlite/src/sqlite.ts"),
    platform: "node",
    external: ["@photostructure/sqlite"],
    output: { file: bundle, format: "cjs", codeSplitting: false },
  });
  const script = "require(process.argv[1]).Sqlite.open(process.argv[2], { migrations: process.argv.slice(3) })";
  const env = { NODE_PATH: join(ROOT, "node_modules") };
  const migrating = start(process.execPath, ["-e", script, bundle, file, FIRST, SLOW], { env });
  await vi.waitFor(() => expect(statSync(`${file}-wal`).size).toBeGreaterThan(10_000_000), 30_000);

  expect((await migrating.stop("SIGKILL")).signal).toBe("SIGKILL");

  expect(await notesIn(file, [FIRST])).toEqual(["a"]);
  expect(await notesIn(file, [FIRST, "CREATE TABLE more (bytes); INSERT INTO notes VALUES ('b')"])).toEqual(["a", "b"]);
});

test.skipIf(lacksPostgres)("so does a Postgres migration whose connection is ended halfway", async () => {
  const [{ query }, url] = [await postgresCluster(), await freshPostgres()];
  await query(
    url,
    `CREATE FUNCTION hang_up() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN
      IF to_regclass('blobs') IS NOT NULL THEN PERFORM pg_terminate_backend(pg_backend_pid()); END IF;
    END $$;
    CREATE EVENT TRIGGER halfway ON ddl_command_end EXECUTE FUNCTION hang_up()`,
  );

  expect(await failure(openDatabase(url))).toMatchObject({ code: "STORAGE_ERROR" });

  expect(await query(url, "SELECT count(*) FROM pg_tables WHERE schemaname = 'public'")).toBe("0");
  await query(url, "DROP EVENT TRIGGER halfway");
  const owner = await (await openRelay(url)).author().found();
  expect(await owner.log()).toHaveLength(2);
});
