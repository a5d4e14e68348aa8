import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { writeFile } from "./support/agents/index.ts";
import { runInTerminal } from "./support/agents/terminal.ts";
import { newUser, PROGRAM } from "./support/cli.ts";
import { filesUnder, placesHolding } from "./support/leaks.ts";
import { scratchFolder } from "./support/scratch.ts";

test("short forms write and read comments, and ids come from ranges and pipes", async () => {
  const { text, json, error } = newUser();
  for (const title of ["One", "Two", "Three"]) await text(["tasks", "add", title]);
  await text(["tasks", "comment", "1", "Oldest"]);
  await text(["tasks", "comment", "1", "-"], { input: "line\n".repeat(40) });
  const { entry } = await json(["tasks", "comment", "1", "- Tpyo"]);
  await text(["tasks", "comment", "1", "Newest \u001b[2J"]);
  await text(["tasks", "activity", "edit", "1", entry.entry_id.slice(0, 8), "--message", "Typo"]);
  const shown = await text(["tasks", "show", "-"], { input: "TASK-1\r\n" });
  expect(shown).toMatch(/Newest comments \(for all: .*activity show TASK-1 .*\(edited .*Typo.*Newest [^\n]*\n$/s);
  expect(shown.match(/Oldest|line|\p{Cc}\[/gu)).toEqual(Array(12).fill("line"));
  expect((await error(["tasks", "comment", "1"])).code).toBe("USAGE");

  expect((await json(["tasks", "edit", "2-3", "--add-label", "ui"])).tasks).toHaveLength(2);
  const ids = await text(["tasks", "ls", "--label", "ui", "--ids"]);
  expect(ids).toBe("TASK-2\nTASK-3\n");
  expect((await error(["tasks", "done", "-"])).message).toMatch(/no ids on stdin/);
  expect((await error(["tasks", "show", "-"], { input: ids })).message).toMatch(/takes one id/);
  expect((await error(["tasks", "comment", "-", "-"], { input: "1" })).message).toMatch(/Only one/);
  await text(["tasks", "done", "-"], { input: ids });
  // A short id would name another task in the project of the next command.
  const [{ name }] = (await json(["projects", "list"])).projects;
  expect(await text(["tasks", "list", "--ids", "--project", name])).toBe(`${entry.task_id}\n`);
  expect(await text(["tasks", "list", "--ids"], { env: { OPENMATES_PROJECT: name } })).toBe(`${entry.task_id}\n`);
});

test("an editor writes tasks and comments, and a text that was not saved is kept sealed until it is", async () => {
  const user = newUser({ TMPDIR: scratchFolder() });
  const tools = scratchFolder();
  const opened = () => readFileSync(join(tools, "opened"), "utf8");
  function editor(typed, meanwhile = "") {
    writeFile(join(tools, "typed"), typed ?? "");
    const types = typed === undefined ? "" : `cp ${tools}/typed "$1"`;
    writeFile(join(tools, "editor"), `#!/bin/sh\ncp "$1" ${tools}/opened\n${types}\n${meanwhile}\n`, 0o755);
    return { env: { EDITOR: join(tools, "editor") } };
  }
  const other = (args) => `"${process.execPath}" "${PROGRAM}" tasks edit 1 ${args} >/dev/null`;
  const [create, edit] = [
    ["tasks", "create", "--editor"],
    ["tasks", "edit", "1", "--editor"],
  ];

  const typed = "\uFEFFLaunch in Zanzibar by winter\r\n\r\n# Plan\r\n\r\nGo\r\n";
  expect((await user.error([...create, "--parent", "9"], editor(typed))).message).toMatch(/Your text is kept/);
  expect(
    placesHolding("Launch in Zanzibar by winter", { ...filesUnder(user.home), ...filesUnder(user.env.TMPDIR) }),
  ).toEqual([]);
  expect((await user.json(create, editor())).task).toMatchObject({
    title: "Launch in Zanzibar by winter",
    description: "# Plan\n\nGo",
  });
  expect((await user.error(create, editor())).message).toBe("The task is empty, so nothing was changed.");
  expect((await user.json(edit, editor())).task.version).toBe(1);

  const renamed = editor("Launch in Zanzibar by winter\n\n# Plan\n\nStop\n", other("--title Theirs"));
  expect((await user.json(edit, renamed)).task).toMatchObject({ title: "Theirs", description: "# Plan\n\nStop" });
  const clashing = editor("Theirs\n\nMine\n", other("--description Other"));
  expect((await user.error(edit, clashing)).message).toMatch(/same lines.*replaces the other edit/);
  expect((await user.error(edit, editor("Lost", "exit 1"))).code).toBe("INVALID_INPUT");
  expect((await user.json(edit, editor())).task.description).toBe("Mine");

  const inTerminal = (args, { env }) =>
    runInTerminal(process.execPath, [PROGRAM, "tasks", ...args], { env: { ...user.env, ...env }, cwd: user.cwd })
      .exited;
  const comment = async () => (await user.json(["tasks", "show", "1", "--comments", "1"])).task.comments[0];
  expect(await inTerminal(["comment", "1"], editor("Looks godo\n"))).toBe(0);
  expect(await inTerminal(["activity", "edit", "1", (await comment()).entry_id], editor("Looks good\n"))).toBe(0);
  expect([opened(), (await comment()).message]).toEqual(["Looks godo\n", "Looks good"]);
  expect(filesUnder(user.env.TMPDIR)).toEqual({});
});
