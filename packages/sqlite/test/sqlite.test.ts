import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach, expect, test } from "vitest";
import { IS_WINDOWS } from "../../../test/support/needs.ts";
import { Sqlite } from "../src/sqlite.ts";

const migrations = ["CREATE TABLE notes (text)"];
let folder: string;
let file: string;
let opened: Sqlite[];

beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), "openmates-sqlite-"));
  file = join(folder, "test.db");
  opened = [];
});

afterEach(async () => {
  for (const database of opened) await database.close();
  rmSync(folder, { recursive: true });
});

async function open(options = {}) {
  const database = await Sqlite.open(file, { migrations, ...options });
  opened.push(database);
  return database;
}

const add = (database, text) => database.write((sql) => sql.run("INSERT INTO notes VALUES (?)", text));
const notes = (database) => database.read((sql) => sql.all("SELECT text FROM notes").map((row) => row.text));
const filesWith = (text) => readdirSync(folder).filter((name) => readFileSync(join(folder, name)).includes(text));

test.skipIf(IS_WINDOWS)("only the owner can read the database and its WAL", async () => {
  await add(await open(), "a");

  expect(readdirSync(folder).map((name) => statSync(join(folder, name)).mode & 0o777)).toEqual([0o600, 0o600, 0o600]);
});

test("commits, checkpoints and migrations flush the drive's own cache", async () => {
  const flags = "SELECT * FROM pragma_fullfsync, pragma_checkpoint_fullfsync";
  const database = await open({ migrations: [`CREATE TABLE migrated AS ${flags}`] });
  const read = (sql) => [sql.get(flags), sql.get("SELECT * FROM migrated")];
  const on = { fullfsync: 1, checkpoint_fullfsync: 1 };

  expect(await database.write(read, { durable: true })).toEqual([on, on]);
});

test("closing lets go of the file at once", async () => {
  const database = await open();
  await add(database, "a");
  await database.close();

  expect(readdirSync(folder)).toEqual(["test.db"]);
});

test("a durable write syncs the file itself, which is in WAL mode", async () => {
  const database = await open();
  const settings = (sql) => ({ ...sql.get("PRAGMA file.synchronous"), ...sql.get("PRAGMA file.journal_mode") });

  expect(await database.write(settings, { durable: true })).toEqual({ synchronous: 2, journal_mode: "wal" });
  expect(await database.write(settings)).toEqual({ synchronous: 1, journal_mode: "wal" });
});

test("connections in one process take turns while a writer awaits", async () => {
  const databases = await Promise.all([open(), open(), open()]);
  const count = (database) =>
    database.write(async (sql) => {
      const { total } = sql.get("SELECT count(*) AS total FROM notes");
      await new Promise((resolve) => setTimeout(resolve, 2));
      sql.run("INSERT INTO notes VALUES (?)", total);
    });

  await Promise.all([...databases, ...databases].map(count));

  expect(await notes(databases[0])).toEqual([0, 1, 2, 3, 4, 5]);
});

test("a held lock times out and names the file, while reads go on", async () => {
  const [holder, waiter] = [await open(), await open({ lockWaitMs: 50 })];

  await holder.write(async () => {
    await expect(add(waiter, "a")).rejects.toMatchObject({
      code: "LOCK_TIMEOUT",
      message: expect.stringContaining(file),
    });
    expect(await notes(waiter)).toEqual([]);
  });
});

test("a scrub leaves deleted text in no file", async () => {
  const database = await open();
  await add(database, "unique-marker");
  expect(filesWith("unique-marker")).not.toEqual([]);

  await database.write((sql) => {
    sql.run("DELETE FROM notes");
    sql.scrub();
  });

  expect(filesWith("unique-marker")).toEqual([]);
});

test("a failed migration leaves the old version, and the next attempt completes", async () => {
  await add(await open(), "a");

  await expect(open({ migrations: [...migrations, "DELETE FROM notes; NONSENSE"] })).rejects.toThrow();

  expect(await notes(await open({ migrations: [...migrations, "INSERT INTO notes VALUES ('b')"] }))).toEqual([
    "a",
    "b",
  ]);
});

test("a newer schema is refused untouched", async () => {
  await (await open({ migrations: [...migrations, "CREATE TABLE more (text)"] })).close();
  const before = readFileSync(file);

  await expect(open()).rejects.toMatchObject({ code: "UPGRADE_REQUIRED" });

  expect(readFileSync(file).equals(before)).toBe(true);
});

test("a full disk and a damaged file are named", async () => {
  const database = await open();
  await add(database, "kept");
  await database.read((sql) => sql.get("PRAGMA file.max_page_count = 4"));

  await expect(add(database, "x".repeat(100_000))).rejects.toMatchObject({
    code: "STORAGE_ERROR",
    message: expect.stringContaining("is full"),
  });
  expect(await notes(database)).toEqual(["kept"]);

  file = join(folder, "damaged.db");
  writeFileSync(file, "x".repeat(5000));
  await expect(open()).rejects.toMatchObject({ code: "STORAGE_ERROR", message: expect.stringContaining("damaged") });
});
