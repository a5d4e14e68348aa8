import { describe, expect, test } from "vitest";
import { utf8 } from "../../packages/sdk/src/index.ts";
import { withPrefix } from "../../packages/sdk/src/platform.ts";
import { readers, synced } from "./product.ts";
import { vectorSuite, vectorsIn } from "./suite.ts";

test("these run on node:crypto", () => expect(utf8("a")).toBeInstanceOf(Buffer));

vectorSuite(readers);

describe.each(["logs", "logs-2", "logs-2-browsers"])("%s", (name) => {
  const logs = vectorsIn(name);

  test("the log gives the stated rows", async () => {
    const rows = await (await synced(logs.entries, logs)).read(({ log }) => log.rowRange(withPrefix("")));
    expect(Object.fromEntries(rows)).toEqual(logs.rows);
  });

  test("each invalid log is sound up to its last entry", async () => {
    for (const keep of new Set(logs.cases.map(({ keep }) => keep).filter(Boolean))) {
      expect((await readers.logs({ keep }, logs)).head.seq).toBe(keep);
    }
  });
});
