import { expect, test } from "vitest";
import { Sqlite } from "../../sqlite/src/sqlite.ts";
import { erase } from "../src/store/entries.ts";
import { migrations } from "../src/store/schema.ts";

const DIALECT = { id: "INTEGER PRIMARY KEY", integer: "INTEGER", text: "TEXT", bytes: "BLOB", clustered: "" };

test.each([
  ["a task or a record", ""],
  ["a comment", "comment"],
])("erasing %s finds its parts by their owner, and does not go through the log", async (_, item) => {
  const database = await Sqlite.open(":memory:", { migrations: migrations(DIALECT) });
  const plans = [];
  await database.read((sql) => {
    async function query(statement, ...parameters) {
      plans.push(...sql.all(`EXPLAIN QUERY PLAN ${statement}`, ...parameters).map(({ detail }) => detail));
      return [];
    }
    return erase({ query, scrub() {} }, 1, [{ subject: "task", item, seq: 9, change: 0 }]);
  });
  await database.close();

  const searches = plans.filter((plan) => /^(SEARCH|SCAN)/.test(plan));
  expect(searches.length).toBeGreaterThanOrEqual(3);
  expect(searches.filter((plan) => !plan.includes("subject=?"))).toEqual([]);
});
