import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readTextFile } from "../packages/cli/src/input/text-file.ts";
import { newUser } from "./support/cli.ts";
import { scratchFolder } from "./support/scratch.ts";

function saved(bytes) {
  const path = join(scratchFolder(), "text");
  writeFileSync(path, bytes);
  return path;
}

test.for([
  ["nothing", ""],
  ["white space", " \t\r\n\u00a0\n"],
  ["a byte-order mark", "\ufeff"],
  ["two of them and a line's end", "\ufeff\ufeff\r\n"],
  ["an empty line in UTF-16", Buffer.from("\ufeff\r\n", "utf16le")],
  ["zeros, as after a crash", "\0\0\0\0"],
  ["a zero-width space", "\u200b"],
])("a file that holds %s has no text", async ([, bytes]) => {
  await expect(readTextFile(saved(bytes))).rejects.toThrow(/There is no text in .*text, so nothing was changed\.$/);
});

test.for(["0", " .\n", "❤️", "字"])("%j is a text, and stays as it is", async (text) => {
  expect(await readTextFile(saved(text))).toBe(text);
});

test("an empty input erases nothing, and the refusal says how to erase on purpose", async () => {
  const user = newUser();
  const endpoint = ["--url", "http://127.0.0.1/v1", "--model", "unused"];
  await user.text(["tasks", "create", "First", "--description", "Keep"]);
  await user.text(["memory", "edit", "--text", "Keep"]);
  await user.text(["assistant", "configure", ...endpoint, "--api-key-file", "-"], { input: "key" });
  const state = async () => [
    (await user.json(["tasks", "show", "1"])).task.description,
    (await user.json(["memory", "show"])).memory.text,
    (await user.json(["assistant", "show"])).assistant.has_api_key,
  ];
  const erasers = [
    ["tasks edit 1", "--description-file", ["--description", ""]],
    ["memory edit", "--file", ["--text", ""]],
    ["assistant configure", "--api-key-file", ["--clear-api-key"]],
  ];

  for (const [command, flag, onPurpose] of erasers) {
    const { status, message } = await user.error([...command.split(" "), flag, "-"], { input: "" });
    expect(status).toBe(2);
    expect(message).toMatch(/^There is no text in stdin/);
    expect(message).toContain(`give ${onPurpose.map((word) => word || '""').join(" ")}.`);
  }
  expect(await state()).toEqual(["Keep", "Keep", true]);

  for (const [command, , onPurpose] of erasers) await user.text([...command.split(" "), ...onPurpose]);
  expect(await state()).toEqual([null, "", false]);
});
