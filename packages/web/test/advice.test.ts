import { spawnSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { lacksChromium } from "../../../test/support/chromium.ts";
import { commandLine, typedInput } from "../src/shared/command-line.ts";
import { openBoard, person } from "./support.ts";

test.skipIf(process.platform === "win32")("a shell reads a step's values as the text that they were", () => {
  const texts = ["plain", "two words", "", "it's", '"q"', "$HOME `id` $(id)", "a\\b!", "~", "*", "a;b|c", "x\ny", "#1"];
  const typed = typedInput({ labels: texts }, { args: ["labels"] });
  const { stdout } = spawnSync("sh", ["-c", `printf '%s\\0' ${typed}`], { encoding: "utf8" });
  expect(stdout.split("\0").slice(0, -1)).toEqual(texts);
});

test.each([
  [{ project: "web", id: "TASK-1", ifVersion: 2 }, "TASK-1 --if-version 2 --project web"],
  [{ id: null, folder: null, open: false, confirm: true }, "ID --folder PATH --no-open --confirm"],
  [{ id: "--all", labels: ["a", "-b"] }, "--id=--all --label a --label=-b"],
])("the input %j is typed as %s", (input, typed) => expect(typedInput(input)).toBe(typed));

test("a refusal's advice is data, and its message holds only the cause", async () => {
  const { tasks, projects, chat } = (await person()).client;
  await tasks.create({ title: "Parent" });
  await tasks.create({ title: "Child", parent: "1" });
  const refusal = (call) => call.then(expect.unreachable, (error) => error);
  const command = (call) => refusal(call).then(({ next }) => commandLine(next.operation, next.input, undefined));

  const open = await refusal(tasks.done("1"));
  expect(open.message).toMatch(/^Subtasks are still open under TASK-1: TASK-2\./);
  expect(open.next?.operation).toBeUndefined();
  expect(await command(projects.invite())).toMatch(/^openmates relay (serve|use)/);
  expect(await command(chat("Hello"))).toContain("openmates assistant configure --url URL --model MODEL");
  expect(await command(tasks.edit("1", { assign: "codex" }))).toMatch(
    /^openmates (tasks create .*--as-assignee|setup)/,
  );
});

describe.skipIf(lacksChromium())("on the board", () => {
  test("a command names the project on show", async () => {
    const alice = await person();
    await alice.client.tasks.create({ title: "Shared" });
    const { project_id } = await alice.client.projects.create("my notes");
    const { page, origin, sees } = await openBoard(alice);
    await page.goto(`${origin}/${project_id.slice(0, 10)}/automation/skills`);
    await sees('openmates skills add FOLDER --project "my notes"');
  });

  test("a refusal keeps its cause, and its step is a button, a command, or left out if it is a flag", async () => {
    const alice = await person();
    await alice.client.tasks.create({ title: "Parent" });
    const { page, go, sees } = await openBoard(alice, "task/9");
    await sees(/There is no .*9/);
    expect(await page.locator("main").textContent()).not.toMatch(/openmates |--/);
    await page.getByRole("link", { name: "Open Tasks" }).click();
    await sees("Parent");

    await go("chat");
    await sees("openmates assistant configure --url URL --model MODEL");
  });
});
