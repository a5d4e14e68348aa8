import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { newUser } from "./support/cli.ts";
import { IS_WINDOWS } from "./support/needs.ts";

describe("text stays as typed", () => {
  const user = newUser();

  test.each(["007", "1e3", "+49", "0".repeat(64), "true", "- first item", '"quoted"', " a=b "])("%j", async (text) => {
    expect(
      (await user.json(["tasks", "create", "--title", text, `--description=${text}`, "--label", text])).task,
    ).toMatchObject({ title: text, description: text, labels: [text] });
    expect((await user.json(["tasks", "create", text])).task.title).toBe(text);
  });

  test("a value may look like a flag", async () => {
    expect((await user.json(["tasks", "create", "--title", "-hello"])).task.title).toBe("-hello");
    expect((await user.json(["tasks", "create", "--title=--json"])).task.title).toBe("--json");
    expect(await user.text(["tasks", "create", "--", "--label"])).toContain("--label");
    expect((await user.json(["tasks", "activity", "add", "1", "--message", "- first item"])).entry.message).toBe(
      "- first item",
    );
  });

  test.each([
    ["UTF-8", Buffer.from("Größe\n")],
    ["UTF-8 with a mark", Buffer.from("\ufeffGröße\n")],
    ["UTF-16", Buffer.from("\ufeffGröße\n", "utf16le")],
  ])("from a file or stdin in %s", async (_, bytes) => {
    const file = join(user.cwd, "text.md");
    writeFileSync(file, bytes);

    expect((await user.json(["tasks", "create", "x", "--description-file", file])).task.description).toBe("Größe\n");
    expect(
      (await user.json(["tasks", "activity", "add", "1", "--message-file", "-"], { input: bytes })).entry.message,
    ).toBe("Größe\n");
  });
});

test("bad input gets its cause and changes nothing", async () => {
  const user = newUser();
  await user.text(["tasks", "create", "First"]);
  const { head } = await user.json(["verify"]);
  const cases = [
    ["tasks create --titel x", 2, "Did you mean --title?"],
    ["tasks lst", 2, "Did you mean list?"],
    ["list", 2, "Did you mean tasks list?"],
    ["tasks", 2, "needs a command"],
    ["tasks create", 2, "TITLE is missing"],
    ["tasks create two words", 2, "quotes"],
    ["tasks create --title --label x", 2, "--title needs a value"],
    ["tasks create --title a --title b", 2, "more than once"],
    ["tasks create x --status nope", 2, "in_progress"],
    ["tasks create x --priority 9", 2, "urgent"],
    ["tasks create x --due 03/04/2027", 2, "ambiguous"],
    ["tasks create x --due 2027-02-30", 2, "calendar"],
    ["tasks create x --assign nobody", 2, "nobody in this project"],
    ["tasks create x --description-file missing.md", 1, "missing.md"],
    ...(IS_WINDOWS ? [] : [["tasks create x --description-file /dev/zero", 1, "1 MiB"]]),
    ["tasks list --limit many", 2, "needs a number"],
    ["tasks list --project nope", 1, "no project named"],
    ["tasks edit 1", 2, "Nothing to change"],
    ["tasks edit 1 --title y --if-version 5", 1, "version 1, not 5"],
    ["tasks done 1 99", 1, "no task"],
    ["tasks block 1", 2, "--reason-text is missing"],
    ["runs clear", 2, "--confirm"],
  ];

  for (const [command, status, cause] of cases) {
    expect(await user.error(command.split(" ")), command).toMatchObject({
      status,
      message: expect.stringContaining(cause),
    });
  }
  expect((await user.json(["verify"])).head).toBe(head);
  expect(await user.run(["tasks", "show", "9"])).toMatchObject({
    status: 1,
    stdout: "",
    stderr: expect.stringMatching(/^There is no task .*\n$/),
  });
});

test("values ignore case and take a dash or a space, and several ids give a list", async () => {
  const user = newUser();
  await user.text(["tasks", "create", "a"]);
  const { task } = await user.json(["tasks", "create", "b", "--status", "In Progress", "--priority", "NORMAL"]);
  const { tasks } = await user.json([
    "tasks",
    "block",
    "task-1",
    task.task_id,
    "--reason-text",
    "Keys",
    "--reason-code",
    "Missing-Credentials",
  ]);

  expect(task).toMatchObject({ status: "in_progress", priority: 2, priority_level: "medium" });
  expect(tasks.map((one) => [one.short_id, one.blocked_reason_code])).toEqual([
    ["TASK-1", "missing_credentials"],
    ["TASK-2", "missing_credentials"],
  ]);
  expect((await user.json(["tasks", "unblock", "2"])).task).toMatchObject({ status: "todo", blocked_reason: null });
});

test("help and completion need no state folder", async () => {
  const user = newUser({ OPENMATES_STATE_DIR: "/dev/null/state", OPENMATES_KEYSTORE: "keychain" });

  expect(await user.text(["tasks", "create", "--help"])).toMatch(/--priority.*urgent.*Examples:/s);
  const block = await user.text(["tasks", "block", "--help"]);
  expect(block).toContain("Usage: openmates tasks block <id..> --reason-text TEXT [options]");
  expect(block).not.toMatch(/\[(string|boolean|array|required|default)/);
  expect(await user.text(["completion", "bash"])).toContain("--get-yargs-completions");
  expect(await user.text(["--get-yargs-completions", "openmates", "tasks", "unb"])).toBe("unblock\n");
  expect(await user.text(["--get-yargs-completions", "openmates", "tasks", "list", "--status", "b"])).toBe(
    "backlog\nblocked\n",
  );
});
