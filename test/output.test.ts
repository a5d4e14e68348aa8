import { expect, test } from "vitest";
import { openClient } from "../packages/host/src/index.ts";
import { runInTerminal } from "./support/agents/terminal.ts";
import { newUser, PROGRAM, start } from "./support/cli.ts";
import { lacksPrograms } from "./support/needs.ts";

async function userWith(tasks) {
  const user = newUser();
  const client = await openClient({ env: user.env, cwd: user.cwd });
  for (const task of tasks) await client.tasks.create(task);
  await client.close();
  return user;
}

const shell = (user, script) =>
  start("sh", ["-c", script, "sh", process.execPath, PROGRAM], { env: user.env, cwd: user.cwd }).done;

test("a slow reader gets all of a long listing, and one that leaves ends it silently", async () => {
  const user = await userWith([1, 2, 3].map((n) => ({ title: `Task ${n}`, description: "é".repeat(200_000) })));
  const list = '"$@" tasks list --full --json';

  const { stdout } = await shell(user, `${list} | (sleep 1; cat)`);
  expect(stdout).toBe((await shell(user, `${list} > list.json; cat list.json`)).stdout);
  expect(JSON.parse(stdout).tasks[2].description).toHaveLength(200_000);
  expect(await shell(user, `(${list}; echo "status $?" >&2) | head -c 1`)).toMatchObject({
    stdout: "{",
    stderr: "status 0\n",
  });
});

test("stored text cannot steer the terminal, and JSON keeps it exact", async () => {
  const text = "a\x1b[2Jb\rc\x9bd\u202ee";
  const user = await userWith([{ title: text, description: text, labels: [text], criteria: [text] }]);
  await user.text(["tasks", "block", "1", "--reason-text", text, "--message", text]);

  for (const command of ["list", "board", "show 1", "activity list 1", "start 1"]) {
    const printed = await user.text(["tasks", ...command.split(" ")]);
    expect(printed, command).toContain("a␛[2Jb␍c\\u009bd\\u202ee");
    expect(printed.replaceAll("\n", ""), command).not.toMatch(/[\p{Cc}\u202e]/u);
  }
  expect((await user.run(["tasks", "show", text])).stderr).not.toContain("\x1b");
  expect((await user.json(["tasks", "show", "1"])).task).toMatchObject({ title: text, description: text });
});

test.skipIf(lacksPrograms("python3"))(
  "a table lines up and fits the terminal without splitting a character",
  async () => {
    const family = "👨‍👩‍👧";
    const user = await userWith([
      ...["plain", "🚀 launch", "修复登录"].map((text) => ({ title: text, labels: [text] })),
      { title: family.repeat(100) },
    ]);
    const terminal = runInTerminal(process.execPath, [PROGRAM, "tasks", "list"], { env: user.env });
    await terminal.exited;

    expect(terminal.output().trimEnd().split("\r\n")).toEqual([
      "ID      STATUS  LABELS     TITLE",
      "TASK-1  todo    plain      plain",
      "TASK-2  todo    🚀 launch  🚀 launch",
      "TASK-3  todo    修复登录   修复登录",
      `TASK-4  todo               ${family.repeat(66)}…`,
    ]);
  },
);

test("with more than one project, output for people names the one it used", async () => {
  const user = await userWith([{ title: "At home" }]);
  expect(await user.text(["tasks", "list"])).not.toContain("Project:");
  await user.text(["projects", "create", "site"]);
  await user.text(["projects", "link", "site"]);

  expect(await user.text(["tasks", "create", "On the site"])).toMatch(/^Project: site\nCreated TASK-1/);
  expect(await user.text(["--project", "default", "tasks", "list"])).toMatch(/^Project: default\n.*At home/s);
  expect((await user.json(["tasks", "list"], { env: { OPENMATES_PROJECT: "default" } })).tasks[0].title).toBe(
    "At home",
  );
});
