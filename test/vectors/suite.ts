import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";

const FOLDER = new URL("../../test-vectors/", import.meta.url);

export const vectorsIn = (name) => JSON.parse(readFileSync(new URL(`${name}.json`, FOLDER), "utf8"));

/**
 * Runs every file of vectors through its reader, which refuses a case by returning null.
 * @param within - For each file of which the readers cover only a part: picks the cases, or the part of their result.
 */
export function vectorSuite(readers, within = {}) {
  const names = readdirSync(FOLDER).flatMap((file) => (file.endsWith(".json") ? file.slice(0, -5) : []));
  describe.each(names)("%s", (name) => {
    const vectors = vectorsIn(name);
    // `logs-2` has the form of `logs`, at version 2 of the rules.
    const form = name.replace(/-\d.*/, "");
    const cases = vectors.cases.map(within[form] ?? ((one) => one)).filter(Boolean);
    test.each(cases)("$name", async ({ result, ...input }) => {
      expect(await readers[form](input, vectors)).toEqual(result);
    });
  });
}
