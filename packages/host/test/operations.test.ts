import { expect, test } from "vitest";
import { everydayOperations } from "../src/everyday-operations.ts";
import { operations } from "../src/operations.ts";

test("the CLI's everyday operations are the ones that the SDK runs", () => {
  const differing = Object.keys(everydayOperations).filter((name) => everydayOperations[name] !== operations[name]);

  expect(differing).toEqual([]);
});
