import { fileURLToPath } from "node:url";
import type { BrowserContext } from "playwright-core";
import { build } from "rolldown";
import { beforeAll, describe, expect, test } from "vitest";
import { lacksChromium, launchChromium } from "../../../test/support/chromium.ts";
import { storeSuite } from "../../../test/support/store-suite.ts";

describe.skipIf(lacksChromium())("IndexedDB in Chromium", () => {
  let context: BrowserContext;

  beforeAll(async () => {
    context = await (await launchChromium()).newContext();
    await context.route("**", (route) => route.fulfill({ contentType: "text/html", body: "" }));
    for (const module of ["database", "store", "key-store"]) {
      const input = fileURLToPath(new URL(`../src/storage/${module}.ts`, import.meta.url));
      const options = { format: "iife", name: "parts", extend: true };
      const { output } = await build({ input, platform: "browser", write: false, output: options });
      await context.addInitScript(`(function () { ${output[0].code} }).call(globalThis)`);
    }
  });

  async function newTab() {
    const tab = await context.newPage();
    await tab.goto("http://localhost/");
    return tab;
  }

  /** A store that lives in `tab`. Each transaction stays open there while its work runs here. */
  async function storeIn(tab, name) {
    const store = await tab.evaluateHandle(async (name) => parts.indexedDbStore(await parts.Database.open(name)), name);
    const run = (mode) => async (work, options) => {
      const open = await store.evaluateHandle(
        (store, [mode, options]) =>
          new Promise((began) => {
            const hold = (transaction) =>
              new Promise((keep, undo) => began({ transaction, keep, undo, end: () => done }));
            const done = store[mode](hold, options);
          }),
        [mode, options],
      );
      const call = (method) => (input) =>
        open.evaluate(({ transaction }, [method, input]) => transaction[method](input), [method, input]);
      const transaction = Object.fromEntries(["get", "getMany", "range", "write"].map((name) => [name, call(name)]));
      const result = await work(transaction).catch(async (error) => {
        await open.evaluate(({ undo, end }) => undo() ?? end().catch(() => {}));
        throw error;
      });
      await open.evaluate(({ keep, end }) => keep() ?? end());
      return result;
    };
    return { read: run("read"), write: run("write"), close: () => tab.close() };
  }

  // Calls go to two tabs in turn, so whatever the suite asks of one store must hold between tabs.
  storeSuite(async () => {
    const name = crypto.randomUUID();
    const stores = [await storeIn(await newTab(), name), await storeIn(await newTab(), name)];
    const turns = { read: 1, write: 0 };
    const inTurn =
      (mode) =>
      (...call) =>
        stores[turns[mode]++ % 2][mode](...call);
    return {
      read: inTurn("read"),
      write: inTurn("write"),
      close: () => Promise.all(stores.map(({ close }) => close())),
    };
  });

  test("a tab that closes in the middle of a write leaves nothing, and holds nobody up", async () => {
    const [doomed, other] = [await storeIn(await newTab(), "closing"), await storeIn(await newTab(), "closing")];
    const cut = doomed.write(async (transaction) => {
      await transaction.write([["half", "written"]]);
      expect(await other.read(({ get }) => get("half"))).toBeUndefined();
      await doomed.close();
    });
    await expect(cut).rejects.toThrow("closed");
    expect(await other.write(({ get }) => get("half"))).toBeUndefined();
  });

  test("many values take few records, and each tab finds them as the other adds and deletes", async () => {
    const tab = await newTab();
    const [one, other] = [await storeIn(tab, "many"), await storeIn(await newTab(), "many")];
    const pairs = Array.from({ length: 2000 }, (_, n) => [String(10_000 + n), String(n).padEnd(200)]);
    const save = (store, some) => store.write(({ write }) => write(some));
    const read = (store, more) => store.read(({ range }) => range({ from: "", to: "2", ...more }));
    const records = () =>
      tab.evaluate(async () => {
        const database = await parts.Database.open("many");
        return database.read("replica", (store) => store.count());
      });

    for (const [turn, store] of [one, other, one].entries())
      await save(
        store,
        pairs.filter((_, n) => n % 3 === turn),
      );
    expect(await read(other)).toEqual(pairs);
    const full = await records();
    expect(full).toBeLessThan(30);

    await save(
      other,
      pairs.slice(0, 1500).map(([key]) => [key, null]),
    );
    expect(await records()).toBeLessThan(full / 2);
    await save(one, [pairs[700]]);
    expect(await read(other, { reverse: true, limit: 501 })).toEqual([pairs[700], ...pairs.slice(1500)].reverse());
    expect(await other.read(({ getMany }) => getMany(["10001", "10700"]))).toEqual([undefined, pairs[700][1]]);
  });

  test("a write that fails halfway keeps none of its requests, and is a storage error", async () => {
    const found = await (await newTab()).evaluate(async () => {
      const database = await parts.Database.open("halfway");
      const failing = (second) =>
        database
          .write("replica", "relaxed", async (store) => {
            await store.put("kept?", "first");
            await second(store);
          })
          .catch(({ code, cause }) => [code, cause.name]);
      return [
        await failing((store) => store.put(() => {}, "second")),
        await failing((store) => store.add("again", "first")),
        await database.read("replica", (store) => store.count()),
      ];
    });
    expect(found).toEqual([["STORAGE_ERROR", "DataCloneError"], ["STORAGE_ERROR", "ConstraintError"], 0]);
  });

  test("a view is stored without the rest of its buffer, which may hold parts that are erased later", async () => {
    const stored = await (await newTab()).evaluate(async () => {
      const store = parts.indexedDbStore(await parts.Database.open("views"));
      await store.write((transaction) => transaction.write([["view", new Uint8Array(1000).subarray(10, 13)]]));
      const fresh = parts.indexedDbStore(await parts.Database.open("views"));
      return (await fresh.read((transaction) => transaction.get("view"))).buffer.byteLength;
    });
    expect(stored).toBe(3);
  });

  test("tabs that race to make a key all get one seed, which is stored wrapped under a key that cannot leave", async () => {
    const tabs = await Promise.all([1, 2, 3, 4].map(newTab));
    const create = async (byte) =>
      parts.browserKeyStore(await parts.Database.open("keys")).create(new Uint8Array(32).fill(byte));
    const seeds = await Promise.all(tabs.map((tab, index) => tab.evaluate(create, index + 1)));
    expect(new Set(seeds.map(String)).size).toBe(1);

    const found = await tabs[0].evaluate(async () => {
      const database = await parts.Database.open("keys");
      const [{ key, wrapped, ...rest }] = await database.read("keys", (store) => store.getAll());
      const exported = await crypto.subtle.exportKey("raw", key).catch(({ name }) => name);
      await parts.browserKeyStore(database).destroy();
      const left = await parts.browserKeyStore(database).load();
      return { exported, wrapped: new Uint8Array(wrapped), rest: Object.keys(rest), left };
    });
    expect(found).toMatchObject({ exported: "InvalidAccessError", rest: ["iv"], left: null });
    expect(Buffer.from(found.wrapped).includes(seeds[0].subarray(0, 8))).toBe(false);
  });
});
