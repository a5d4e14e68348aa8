import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { RecordType } from "../../sdk/src/index.ts";
import { automationExtension } from "../src/index.ts";

const SOURCE = join(import.meta.dirname, "../src");

const factsOf = ({ kind, goesWithTask, tracksOrigin }) => JSON.stringify({ kind, goesWithTask, tracksOrigin });

test("the SDK is told of every kind of record that is declared", async () => {
  const files = readdirSync(SOURCE, { recursive: true }).filter((file) => file.endsWith(".ts"));
  const modules = await Promise.all(files.map((file) => import(join(SOURCE, file))));
  const declared = modules.flatMap(Object.values).filter((value) => value instanceof RecordType);

  expect(declared).not.toEqual([]);
  expect(new Set((await automationExtension.recordTypes()).map(factsOf))).toEqual(new Set(declared.map(factsOf)));
});
