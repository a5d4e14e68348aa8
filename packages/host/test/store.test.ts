import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { IS_WINDOWS } from "../../../test/support/needs.ts";
import { scratchFolder } from "../../../test/support/scratch.ts";
import { storeSuite } from "../../../test/support/store-suite.ts";
import { openSqliteStore } from "../src/storage/sqlite-store.ts";

describe("the SQLite store", () => {
  storeSuite(() => openSqliteStore(join(scratchFolder(), "replica.db")));

  test("two stores in one process share a file without blocking each other for good", async () => {
    const file = join(scratchFolder(), "replica.db");
    const stores = await Promise.all([openSqliteStore(file), openSqliteStore(file)]);
    const append = (store) =>
      store.write(async (transaction) => {
        const before = (await transaction.get("text")) ?? "";
        await sleep(20);
        await transaction.write([["text", `${before}x`]]);
      });
    await Promise.all(stores.map(append));
    expect(await stores[0].read((transaction) => transaction.get("text"))).toBe("xx");
    if (!IS_WINDOWS) expect(statSync(file).mode & 0o777).toBe(0o600);
    for (const store of stores) await store.close();
  });

  test("text that the driver would cut short is refused", async () => {
    const store = await openSqliteStore(":memory:");
    await expect(store.write((transaction) => transaction.write([["key", "a\0b"]]))).rejects.toThrow(/NUL/);
    await store.close();
  });

  test("a scrubbed value is in none of its files while the store is still open", async () => {
    const folder = scratchFolder();
    const store = await openSqliteStore(join(folder, "replica.db"));
    const onDisk = () => readdirSync(folder).some((name) => readFileSync(join(folder, name)).includes("secret!"));
    await store.write((transaction) => transaction.write([["key", "secret!".repeat(5000)]]));
    expect(onDisk()).toBe(true);
    await store.write(async (transaction) => {
      await transaction.write([["key", null]]);
      transaction.scrub();
    });
    expect(onDisk()).toBe(false);
    await store.close();
  });
});
