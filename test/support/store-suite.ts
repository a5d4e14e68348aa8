import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { type Store, withPrefix } from "../../packages/sdk/src/store/store.ts";

const comparable = (value) => (value instanceof Uint8Array ? { bytes: Buffer.from(value).toString("hex") } : value);

/** What every replica store must do. */
export function storeSuite(openEmpty: () => Store | Promise<Store>) {
  async function open() {
    const store = await openEmpty();
    onTestFinished(() => store.close());
    return store;
  }

  test("text stays text and bytes stay bytes, from empty to megabytes", async () => {
    const store = await open();
    const large = Uint8Array.from({ length: 3_000_000 }, (_, index) => index % 251);
    const values = ["", "007", "1e3", "修复 🚀", new Uint8Array(), large.subarray(5, 55), large];
    const keys = values.map((_, index) => `${index}`);
    await store.write((transaction) => transaction.write(values.map((value, index) => [keys[index], value])));
    const found = await store.read((transaction) => transaction.getMany(keys));
    expect(found.map(comparable)).toEqual(values.map(comparable));
  });

  test("reads agree with a plain map after any batches", async () => {
    const store = await open();
    const model = new Map();
    const key = fc.string({ unit: fc.constantFrom(...'01aB/"\\~ '), maxLength: 2 });
    const value = fc.option(fc.oneof(fc.string(), fc.uint8Array()));
    const range = fc.record(
      { from: key, to: key, limit: fc.nat(5), reverse: fc.boolean() },
      { requiredKeys: ["from", "to"] },
    );
    const agrees = fc.asyncProperty(fc.array(fc.tuple(key, value)), fc.array(key), range, (batch, keys, wanted) =>
      store.write(async (transaction) => {
        await transaction.write(batch);
        for (const [name, content] of batch)
          content === null ? model.delete(name) : model.set(name, comparable(content));

        expect((await transaction.getMany(keys)).map(comparable)).toEqual(keys.map((name) => model.get(name)));
        expect(comparable(await transaction.get(wanted.from))).toEqual(model.get(wanted.from));
        const inRange = [...model.keys()].filter((name) => name >= wanted.from && name < wanted.to).sort();
        if (wanted.reverse) inRange.reverse();
        expect((await transaction.range(wanted)).map(([name, content]) => [name, comparable(content)])).toEqual(
          inRange.slice(0, wanted.limit).map((name) => [name, model.get(name)]),
        );
      }),
    );
    await fc.assert(agrees, { seed: 2, numRuns: 300, endOnFailure: true });
  });

  test("a write that throws leaves nothing behind", async () => {
    const store = await open();
    await store.write((transaction) => transaction.write(Object.entries({ a: "1", b: "2" })));
    const failing = store.write(async (transaction) => {
      await transaction.write(Object.entries({ a: null, b: "changed", c: "new" }));
      throw new Error("halfway");
    });
    await expect(failing).rejects.toThrow("halfway");
    const left = await store.read((transaction) => transaction.range(withPrefix("")));
    expect(Object.fromEntries(left)).toEqual({ a: "1", b: "2" });
  });

  test("writers take turns, and a reader never sees half of a write", async () => {
    const store = await open();
    const increment = () =>
      store.write(async (transaction) => {
        const next = String(Number((await transaction.get("a")) ?? 0) + 1);
        await transaction.write([["a", next]]);
        await sleep(1);
        await transaction.write([["b", next]]);
      });
    const look = () => store.read((transaction) => transaction.getMany(["a", "b"]));
    const rounds = await Promise.all(Array.from({ length: 10 }, () => Promise.all([increment(), look()])));
    for (const [, [a, b]] of rounds) expect(a).toBe(b);
    expect(await look()).toEqual(["10", "10"]);
  });
}
