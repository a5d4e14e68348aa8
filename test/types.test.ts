import { cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { operations } from "../packages/host/src/operations.ts";
import { referencePage } from "../scripts/types/reference.mjs";
import { writeTypes } from "../scripts/types.mjs";
import { ROOT, start } from "./support/cli.ts";
import { scratchFolder } from "./support/scratch.ts";

const project = scratchFolder();
const installed = join(project, "node_modules", "openmates-tasks");
const read = (...path) => readFileSync(join(...path), "utf8");
const declared = (entry) => read(installed, "dist", "types", `${entry}.d.ts`);
const exported = (entry) => [...declared(entry).matchAll(/^export (?:declare )?\w+ (\w+)/gm)].map(([, name]) => name);

const api = await writeTypes(join(installed, "dist", "types"));
cpSync(join(ROOT, "package.json"), join(installed, "package.json"));

/** What the compiler says of `files`, in a project that has nothing installed but this package's types. */
async function complaints(files, options) {
  for (const [name, text] of Object.entries(files)) writeFileSync(join(project, name), text);
  const compilerOptions = { strict: true, noEmit: true, target: "es2022", types: [], module: "nodenext", ...options };
  writeFileSync(join(project, "tsconfig.json"), JSON.stringify({ compilerOptions, files: Object.keys(files) }));
  const tsc = join(ROOT, "node_modules", "typescript", "bin", "tsc");
  const { status, stdout, stderr } = await start(process.execPath, [tsc], { cwd: project, env: {} }).done;
  return status === 0 ? "" : `${status}: ${stdout}${stderr}`;
}

describe("a program that uses the package", { timeout: 120_000 }, () => {
  const program = read(ROOT, "test", "support", "typed-program.ts");

  test("compiles with import and with require, and its mistakes do not", async () => {
    const required = `import sdk = require("openmates-tasks");
      export const task: Promise<sdk.Task> = sdk.openClient().then((client) => client.tasks.show("1"));`;
    expect(await complaints({ "program.mts": program, "program.cts": program, "required.cts": required })).toBe("");
  });

  test("and so under a bundler, with the strictest options", async () => {
    const options = { module: "esnext", moduleResolution: "bundler", exactOptionalPropertyTypes: true };
    expect(await complaints({ "program.ts": program }, options)).toBe("");
  });

  test("is told the right words for a misspelled choice", async () => {
    const typo = `import type { Client } from "openmates-tasks";
      export const create = (client: Client) => client.tasks.create({ title: "x", priority: "hgih" });`;
    expect(await complaints({ "typo.mts": typo })).toMatch(/"hgih".* is not assignable to .*Priority/);
  });

  test("compiles as the docs and the examples show it", async () => {
    const pages = ["README.md", ...readdirSync(join(ROOT, "docs")).map((name) => `docs/${name}`)];
    const blocks = pages
      .filter((page) => page.endsWith(".md"))
      .flatMap((page) => [...read(ROOT, page).matchAll(/^```[jt]s\n(.*?)^```$/gms)].map(([, block]) => block))
      .filter((block) => /\bclient\b/.test(block));
    expect(blocks.length).toBeGreaterThan(8);
    const assumed = `declare const client: import("openmates-tasks").Client;
      declare const url: string, model: string, apiKey: string, signal: AbortSignal, bytes: Uint8Array;
      declare const process: { stdout: { write(text: string): boolean } };
      declare function use(chunk: Uint8Array): void;`;
    const files = {
      "assumed.d.ts": assumed,
      "example.mts": read(ROOT, "examples", "node", "tasks.mjs"),
      ...Object.fromEntries(blocks.map((block, index) => [`block-${index}.mts`, block])),
    };
    expect(await complaints(files)).toBe("");
  });
});

describe("the declarations", () => {
  const IN_BOTH = `ActivityEntry Attachment AttachmentContent AttachmentInput BoardColumn Client ClientOptions ErrorCode
    Notice OpenMatesError Progress ProjectInfo Role Status Task TaskEvent TaskList TaskStream hasCode openClient`;
  const RELEASED = {
    browser: `${IN_BOTH} RelayAddress`,
    node: `${IN_BOTH} AddedBridge AgentInfo AssistantInfo BridgeInfo BridgeSync Caller ChangedFile ChatMessage ChatReply
      CheckResult ComputerInfo Connection Deletion Dependencies DoctorReport Effort ExportResult Finding HistoryEntry
      ImportResult Inbox Insight Memory MemorySync Move Occurrence PendingText PlannedSubtask Priming QuietHours
      ReportContent Review Run RunFigures RunList RunLog RunState RunnerLimits RunnerSettings RunnerStatus Schedule
      ScheduleResult SearchResult SetupResult Skill SkillContent SkillList SkillSync Split SplitResult SplitSubtask
      TaskConnection TaskInContext Tree WavePlan WorkResult`,
  };

  test.each(["node", "browser"])("for %s keep every name that 0.1.0 exported", (entry) => {
    const names = exported(entry);
    expect(RELEASED[entry].split(/\s+/).filter((name) => !names.includes(name))).toEqual([]);
  });

  test("have a method for each operation", () => {
    expect(api.node.methods.map(({ name }) => name)).toEqual(Object.keys(operations));
  });

  test.each(["node", "browser"])(
    "for %s have a name for each result, and a doc comment on all that they name",
    (entry) => {
      expect(api[entry].faults).toEqual([]);
      // An index signature has no name, and `cause` is the standard one of any error.
      const lines = declared(entry).split("\n");
      const named = (line) => /^export |^ +(readonly )?(?!cause\b)[\w"]+\??[:(<]/.test(line);
      expect(lines.filter(named).length).toBeGreaterThan(1000);
      expect(lines.filter((line, index) => named(line) && !lines[index - 1].endsWith("*/"))).toEqual([]);
    },
  );

  test.each(["node", "browser"])("for %s reach nothing internal", (entry) => {
    const code = declared(entry).replace(/\/\*\*.*?\*\/|^\/\/.*?$/gms, "");
    expect(code.match(/\bimport[ (]+["{*]|\bfrom "|\bany\b|zod|#\w+/gi)).toBeNull();
    expect(code.match(/^export declare \w+ \w+/gm)).toEqual([
      "export declare function hasCode",
      "export declare function openClient",
      "export declare class OpenMatesError",
    ]);
    const internal = /^(Session|Project|ProjectView|Context|Operation|Card|Change|Commit|Intent|Vault|Store|TaskRow)$/;
    expect(exported(entry).filter((name) => internal.test(name))).toEqual([]);
  });

  test("and the reference say the same. If not: npm run reference", () => {
    expect(read(ROOT, "docs", "sdk-reference.md")).toBe(referencePage(api));
  });
});
