import { cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openClient } from "../packages/host/src/index.ts";
import { filesFrom } from "../packages/host/src/storage/files.ts";
import { runInTerminal, writeFile } from "./support/agents/index.ts";
import { newUser, PROGRAM, start } from "./support/cli.ts";
import { runnerComputer, until } from "./support/runner.ts";
import { scratchFolder } from "./support/scratch.ts";

/** Stops a process for good just before it gives a finished file its name. */
const STALL = `
const files = require("node:fs/promises");
const { rename } = files;
files.rename = (from, to) => from.endsWith(".partial") ? new Promise(() => { console.log("stalled"); setInterval(() => {}, 1000); }) : rename(from, to);
`;

const filesIn = (folder) => readdirSync(folder, { recursive: true }).map((name) => name.split("/").at(-1));

test.each([
  ["backup", ["backup"]],
  ["download", ["tasks", "attachments", "get", "1", "a.txt", "--output"]],
])("the next command sweeps a killed %s, but not a live one, nor a file that only looks like it", async (_, args) => {
  const user = newUser();
  writeFileSync(join(user.cwd, "a.txt"), "private");
  writeFileSync(join(user.home, "stall.cjs"), STALL);
  await user.text(["tasks", "create", "One"]);
  await user.text(["tasks", "activity", "add", "1", "--attach", "a.txt"]);
  await user.text(["recovery", "create"]);
  const target = scratchFolder();
  const lookalike = ".openmates-0123456789ab.partial";
  writeFileSync(join(target, lookalike), "mine");
  const writer = start(
    process.execPath,
    ["-r", join(user.home, "stall.cjs"), PROGRAM, ...args, join(target, "out")],
    user,
  );
  await writer.printed(/stalled/);

  const copy = join(user.home, "copy");
  cpSync(user.stateDir, copy, { recursive: true });
  for (const state of [user.stateDir, copy])
    await user.text(["tasks", "list"], { env: { OPENMATES_STATE_DIR: state } });
  expect(readdirSync(target)).toHaveLength(2);

  await writer.stop("SIGKILL");
  await user.text(["tasks", "list"]);
  expect(readdirSync(target)).toEqual([lookalike]);
  expect(readdirSync(join(user.stateDir, "temporary"))).toEqual([]);
});

test("a killed runner's prompt is gone once its task is deleted", async () => {
  const { client, env, startCli, cli } = await runnerComputer();
  const command = [process.execPath, "-e", "setTimeout(() => {}, 60_000)", "{prompt_file}"];
  await client.agents.configure("command", { command });
  await client.tasks.create({ title: "Private" });
  const runner = startCli("tasks", "run", "1", "--agent", "command");
  await until(() => filesIn(env.TMPDIR).includes("prompt.md"));
  await cli("tasks", "list");
  expect(filesIn(env.TMPDIR)).toContain("prompt.md");

  await runner.stop("SIGKILL");
  await cli("tasks", "delete", "1", "--confirm");
  expect(filesIn(env.TMPDIR)).toEqual([]);
});

test("the editor's file is swept after a kill, and kept only if it cannot be read back", async () => {
  const user = newUser({ TMPDIR: scratchFolder() });
  const edit = (script) => {
    writeFile(join(user.home, "editor"), `#!/bin/sh\n${script}\n`, 0o755);
    const env = { ...user.env, EDITOR: `exec ${join(user.home, "editor")}` };
    return runInTerminal(process.execPath, [PROGRAM, "memory", "edit"], { env, cwd: user.cwd }).exited;
  };
  const leftAfterACommand = async () => {
    await user.text(["tasks", "list"]);
    return filesIn(user.env.TMPDIR);
  };
  await edit("kill -9 $PPID");
  expect(filesIn(user.env.TMPDIR)).toContain("memory.md");
  expect(await leftAfterACommand()).toEqual([]);

  expect(await edit(`"${process.execPath}" -p '"long ".repeat(100_000)' > "$1"`)).toBe(1);
  expect(await leftAfterACommand()).toEqual([]);

  expect(await edit(`test -s "$1" && "${process.execPath}" -p '"long ".repeat(500_000)' > "$1"`)).toBe(1);
  expect(await leftAfterACommand()).toContain("memory.md");
});

test("a second client in the same process takes nothing that the first still writes", async () => {
  const { env, cwd } = newUser();
  const open = async () => (await openClient({ env, cwd })).close();
  await open();
  async function* bytes() {
    yield Buffer.from("one ");
    await open();
    await start(process.execPath, [PROGRAM, "tasks", "list"], { env, cwd }).done;
    yield Buffer.from("two");
  }
  expect(readFileSync(await filesFrom(cwd).save("out", "out", bytes()), "utf8")).toBe("one two");
});
