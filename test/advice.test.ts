import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { loadCommands } from "../bench/every/cli.ts";
import { flagsOf, GLOBAL_FLAGS } from "../packages/cli/src/input/flags.ts";
import { commandName } from "../packages/web/src/shared/command-line.ts";
import { newUser, ROOT } from "./support/cli.ts";

const commands = await loadCommands();
const COMMAND = new RegExp(`\\bopenmates (${Object.keys(commands).join("|")})\\b`);
const flags = new Set([...Object.values(commands).flatMap(flagsOf), ...GLOBAL_FLAGS].map(({ name }) => name));

/** These teach an agent what to run in a shell. */
const SHELL_TEXTS = ["agents/src/setup/sandbox-advice.ts"];
/** A file's signature and its name, and an example of another program's flag. */
const LOOKALIKES = ['"openmates backup 1"', "an openmates backup", "--model={model}"];

/** A flag that is a string of its own is an argument for some program, and no message. */
function hasTerminalAdvice(line) {
  if (/^\s*(\/\/|\/?\*)/.test(line) || LOOKALIKES.some((text) => line.includes(text))) return false;
  const inText = line.matchAll(/[ (]--([a-z-]+)|["`]--([a-z-]+) /g);
  return COMMAND.test(line) || [...inText].some(([, later, first]) => flags.has(later ?? first));
}

const sources = readdirSync(join(ROOT, "packages"))
  .filter((name) => name !== "cli" && name !== "web")
  .flatMap((name) =>
    readdirSync(join(ROOT, "packages", name, "src"), { recursive: true }).map((file) => `${name}/src/${file}`),
  )
  .filter((file) => file.endsWith(".ts"))
  .map((file) => ({ file, lines: readFileSync(join(ROOT, "packages", file), "utf8").split("\n") }));

test.each([
  ['fail("USAGE", "See: openmates tasks list")', true],
  ['fail("USAGE", "To go ahead, add --confirm.")', true],
  ['"--project names no project."', true],
  ['git("push", "--force")', false],
  ['"A newer openmates wrote this."', false],
])("whether %s is advice for a terminal: %s", (line, is) => expect(hasTerminalAdvice(line)).toBe(is));

test("no message below the CLI names a command or a flag", () => {
  const found = sources.flatMap(({ file, lines }) =>
    lines.filter(hasTerminalAdvice).map((line) => [file, line.trim()]),
  );
  expect(found.filter(([file]) => !SHELL_TEXTS.includes(file)).map((one) => one.join(": "))).toEqual([]);
  expect(SHELL_TEXTS.filter((listed) => !found.some(([file]) => file === listed))).toEqual([]);
});

test("every step names a command that exists", () => {
  const steps = /(?:suggest\(\s*(?:"[^"]*"|`[^`]*`|\w+),\s*|operation: )"([\w.]+)"/g;
  const named = sources.flatMap(({ lines }) => [...lines.join("\n").matchAll(steps)].map(([, operation]) => operation));
  expect(named).not.toEqual([]);
  expect(named.filter((operation) => !commands[commandName(operation)])).toEqual([]);
});

test("advice names its project only when a bare command would use another", async () => {
  const user = newUser();
  await user.run(["tasks", "create", "First"]);
  await user.run(["projects", "create", "my notes"]);
  const errorIn = async (project) =>
    JSON.parse((await user.run(["tasks", "show", "9", "--project", project, "--json"])).stderr).error;

  expect((await errorIn("default")).message).toMatch(/: openmates tasks list --all$/);
  expect(await errorIn("my notes")).toMatchObject({
    code: "TASK_NOT_FOUND",
    message: expect.stringMatching(/: openmates tasks list --all --project "my notes"$/),
    next: { operation: "tasks.list", input: { all: true, project: "my notes" } },
  });
  const { stdout } = await user.run(["tasks", "list", "--project", "my notes"]);
  expect(stdout).toContain('openmates tasks create TITLE --project "my notes"');
});

test("an error calls its field as it is typed", async () => {
  const { stderr } = await newUser().run(["tasks", "edit", "1", "--if-version", "0", "--json"]);
  expect(JSON.parse(stderr).error).toMatchObject({
    field: "ifVersion",
    message: expect.stringMatching(/^--if-version must/),
  });
});

test("advice offers both ways out of a choice", async () => {
  const user = newUser();
  await user.run(["tasks", "create", "Parent"]);
  await user.run(["tasks", "create", "Child", "--parent", "1"]);

  for (const command of ["done 1", "delete 1 --confirm"]) {
    const { stderr } = await user.run(["tasks", ...command.split(" ")]);
    expect(stderr.match(/--\w+-subtasks/g).sort(), command).toEqual(["--keep-subtasks", "--with-subtasks"]);
  }
});

test("advice about the computer names no project, and advice about skills does", async () => {
  const user = newUser();
  await user.run(["tasks", "create", "First"]);
  await user.run(["projects", "create", "notes"]);
  const inNotes = (...args) => user.run([...args, "--project", "notes"]);
  await inNotes("tasks", "create", "Think", "--assign", "openmates");

  expect((await inNotes("tasks", "start", "1")).stderr).toMatch(
    /openmates assistant configure --url URL --model MODEL\n/,
  );
  expect((await inNotes("skills", "list")).stdout).toContain("openmates skills add FOLDER --project notes");
  // These calls open no project, but the user has named one.
  for (const command of ["list", "status"]) {
    const { stdout, stderr } = await inNotes("bridges", command);
    expect(stdout + stderr, command).toContain("openmates bridges add linear --project notes");
  }
});
