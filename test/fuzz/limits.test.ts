import { truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { beforeAll, expect, test } from "vitest";
import { LIMITS } from "../../packages/protocol/src/index.ts";
import { newUser } from "../support/cli.ts";
import { endless, MIB, newMeter } from "./meter.ts";

const user = newUser();
const { env, expectLittleUsed } = newMeter();

function sparse(name, bytes) {
  const path = join(user.cwd, name);
  writeFileSync(path, "");
  truncateSync(path, bytes);
  return path;
}

function written(name, content) {
  writeFileSync(join(user.cwd, name), content);
  return name;
}

const numbers = (count) => Array.from({ length: count }, (_, index) => index + 1);
const beads = (issues) => written("issues.jsonl", issues.map((issue) => JSON.stringify(issue)).join("\n"));
const issue = (id, type, targets) => ({
  id: `b-${id}`,
  title: "A",
  dependencies: targets.map((target) => ({ type, depends_on_id: `b-${target}` })),
});

beforeAll(async () => {
  await user.text(["tasks", "create", "First"]);
});

test.for([
  ["a title", () => ["create", "a".repeat(LIMITS.titleCharacters + 1)]],
  ["a description of 4 GiB", () => ["create", "A", "--description-file", sparse("text", 4096 * MIB)]],
  ["a description that never ends", () => ["create", "A", "--description-file", "-"]],
  ["a comment that never ends", () => ["activity", "add", "1", "--message-file", "-"]],
  ["labels", () => ["create", "A", ...numbers(LIMITS.labels + 1).flatMap((label) => ["--label", `l${label}`])]],
  ["a label", () => ["create", "A", "--label", "a".repeat(LIMITS.labelCharacters + 1)]],
  ["a criterion", () => ["create", "A", "--criterion", "a".repeat(LIMITS.titleCharacters + 1)]],
  ["criteria", () => ["create", "A", ...numbers(LIMITS.criteria + 1).flatMap((n) => ["--criterion", `c${n}`])]],
  [
    "dependencies",
    () => {
      const others = numbers(LIMITS.dependencies + 1);
      return ["import", beads([issue(0, "blocks", others), ...others.map((id) => issue(id, "", []))])];
    },
  ],
  ["subtasks 5,000 deep", () => ["import", beads(numbers(5000).map((id) => issue(id, "parent-child", [id + 1])))]],
  ["an attachment", () => ["activity", "add", "1", "--attach", sparse("large.bin", LIMITS.attachmentBytes + 1)]],
  ["an import file", () => ["import", sparse("large.csv", LIMITS.importBytes + 1)]],
  [
    "JSON of tiny objects",
    () => ["import", written("a.json", `[[${"{},".repeat(LIMITS.importBrackets)}{}]]`)],
    64 * MIB,
  ],
  ["JSON of tiny items", () => ["import", written("a.json", `[${"1,".repeat(15 * LIMITS.importRecords)}1]`)], 64 * MIB],
  ["JSON of tiny values", () => ["import", written("a.json", `[[${"1,".repeat(LIMITS.importCommas)}1,1]]`)], 128 * MIB],
  ["JSON of empty lines", () => ["import", written("a.jsonl", `{}${"\n".repeat(10 * LIMITS.importRecords)}`)]],
  ["an import that never ends", () => ["import", "-"], LIMITS.importBytes],
])("past its limit, %s is refused at little cost", async ([, args, mayHold = 0]) => {
  const { child, done } = user.start(["tasks", ...args(), "--json"], { env, input: null });
  const input = Readable.from(endless());
  input.pipe(child.stdin);
  const { stderr } = await done;
  input.destroy();

  expect(stderr).toContain('"LIMIT_EXCEEDED"');
  expectLittleUsed(mayHold);
});

test("a table with millions of empty lines is read in little memory, and its rows keep their numbers", async () => {
  const table = written("gaps.csv", `Title\nFirst\n${"\n".repeat(3_000_000)}Second,extra\n`);
  expect((await user.error(["tasks", "import", table], { env })).message).toContain("row 3000003");
});

test("a table of more rows than the limit is refused", async () => {
  const table = written("tiny.csv", `Title\n${"a\n".repeat(20 * LIMITS.importRecords)}`);
  const capped = { NODE_OPTIONS: "--max-old-space-size=400" };
  expect((await user.error(["tasks", "import", table], { env: capped })).code).toBe("LIMIT_EXCEEDED");
});
