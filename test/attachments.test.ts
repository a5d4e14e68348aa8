import { randomBytes } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, symlinkSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openClient } from "../packages/host/src/client.ts";
import { plainFileName } from "../packages/host/src/storage/files.ts";
import { openSqliteDatabase } from "../packages/relay/src/store/sqlite-database.ts";
import { newUser } from "./support/cli.ts";
import { filesUnder, placesHolding } from "./support/leaks.ts";

async function withFile(bytes) {
  const user = newUser();
  writeFileSync(join(user.cwd, "payroll-for-the-whole-year.bin"), bytes);
  await user.text(["tasks", "create", "Has a file"]);
  const { entry } = await user.json(["tasks", "activity", "add", "1", "--attach", "payroll-for-the-whole-year.bin"]);
  const out = join(user.home, "out");
  mkdirSync(out);
  async function onRelay(sql) {
    const database = await openSqliteDatabase(join(user.stateDir, "relay.db"));
    return database.query(sql).finally(() => database.close());
  }
  return {
    user,
    entry,
    out,
    onRelay,
    get: (...flags) => ["tasks", "attachments", "get", "1", "payroll-for-the-whole-year.bin", ...flags],
  };
}

test("a file comes back the same, is stored only sealed, and is erased with its comment", async () => {
  const bytes = Buffer.from("a secret line\n".repeat(5000));
  const { user, entry, out, get, onRelay } = await withFile(bytes);

  expect(await user.text(["tasks", "attachments", "list", "1"])).toMatch(/68\.4 KiB {2}payroll/);
  expect(await user.json(get("--output", join(out, "copy")))).toMatchObject({ size: bytes.length });
  expect(readFileSync(join(out, "copy")).equals(bytes)).toBe(true);
  expect((await user.text(get("--output", "-"))) === String(bytes)).toBe(true);
  expect(await user.error(get())).toMatchObject({ code: "ALREADY_EXISTS" });
  for (const clear of ["a secret line\na secret line", "payroll-for-the-whole-year"])
    expect(placesHolding(clear, filesUnder(user.stateDir))).toEqual([]);

  const sealed = (await onRelay("SELECT bytes FROM blob_pieces"))[0].bytes.subarray(20_000, 20_032);
  expect(placesHolding(sealed, filesUnder(user.stateDir))).not.toEqual([]);
  await user.text(["tasks", "activity", "delete", "1", entry.entry_id]);
  expect(placesHolding(sealed, filesUnder(user.stateDir))).toEqual([]);
});

test.for([
  ["cut", ["UPDATE blob_pieces SET bytes = substr(bytes, 1, 65552) WHERE slot = 2"]],
  [
    "reordered",
    [
      "UPDATE blob_pieces SET slot = 9 WHERE slot = 0",
      "UPDATE blob_pieces SET slot = 0 WHERE slot = 1",
      "UPDATE blob_pieces SET slot = 1 WHERE slot = 9",
    ],
  ],
])("a %s file is refused, and leaves the output as it was", async ([, statements]) => {
  const { user, out, get, onRelay } = await withFile(randomBytes(2_500_000));
  writeFileSync(join(out, "old"), "precious");
  for (const sql of statements) await onRelay(sql);

  for (const output of [join(out, "old"), out]) {
    expect(await user.error(get("--output", output))).toMatchObject({ status: 3, code: "INTEGRITY_ERROR" });
  }

  expect(await user.run(get("--output", "-"))).toMatchObject({ status: 3, stdout: "" });
  expect([readdirSync(out), readFileSync(join(out, "old"), "utf8")]).toEqual([["old"], "precious"]);
});

test("a file's name cannot escape the folder, or write through a link in it", async () => {
  const { user, out } = await withFile("x");
  const client = await openClient({ env: user.env, cwd: user.cwd });
  const names = ["../escaped", join(user.home, "absolute"), "..", "link"];
  await client.tasks.activity.add("1", { attach: names.map((name) => ({ name, data: "x" })) });
  symlinkSync(join(user.home, "target"), join(out, "link"));

  for (const name of names) await client.tasks.attachments.get("1", name, { output: out }).catch(() => {});
  await client.close();

  expect(readdirSync(out).sort()).toEqual(["absolute", "attachment", "escaped", "link"]);
  expect(readdirSync(user.home).sort()).toEqual(["out", "state", "work"]);
  expect(["..\\..\\a.txt", "NUL.txt", "a:b\n", "é".repeat(200)].map(plainFileName)).toEqual([
    "a.txt",
    "_NUL.txt",
    "a_b_",
    "é".repeat(127),
  ]);
});

test("a missing file, a folder and one past 1 GiB are refused by name", async () => {
  const { user } = await withFile("x");
  truncateSync(join(user.cwd, "payroll-for-the-whole-year.bin"), 2 ** 30 + 1);
  const attach = (path) => user.error(["tasks", "activity", "add", "1", "--attach", path]);

  expect((await attach("nope.txt")).message).toBe("Cannot read nope.txt: no such file or directory.");
  expect((await attach(".")).message).toContain("is a folder");
  expect(await attach("payroll-for-the-whole-year.bin")).toMatchObject({ code: "LIMIT_EXCEEDED" });
});
