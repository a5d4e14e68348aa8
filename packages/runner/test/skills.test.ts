import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { need } from "../../../test/support/needs.ts";
import { scratchFolder } from "../../../test/support/scratch.ts";
import { skillId } from "../../automation/src/records/skill.ts";
import { READY_MADE } from "../../automation/src/skills/ready-made.ts";
import { automationTeam } from "./automation-team.ts";

const manifest = (more = "", body = "Be brief.") => `---\nname: notes\ndescription: Write notes\n${more}---\n${body}\n`;

function folderWith(files, folder = scratchFolder()) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  return folder;
}

const laid = ({ folder }, path = "SKILL.md") => join(folder, ".claude/skills/notes", path);

test("a skill is laid out whole for both agents, stays out of git, and goes when it is deleted", async () => {
  const { alice } = await automationTeam({ alice: "owner" });
  const files = {
    "SKILL.md": `\uFEFF${manifest().replaceAll("\n", "\r\n")}`,
    "assets/a.png": Buffer.of(255, 0),
    ".DS_Store": "",
  };
  await alice.client.skills.add(folderWith(files));
  folderWith({ ".claude/skills/mine/SKILL.md": "Mine" }, alice.folder);
  expect((await alice.client.skills.sync()).written).toHaveLength(2);
  expect(readFileSync(join(alice.folder, ".agents/skills/notes/SKILL.md"), "utf8")).toBe(files["SKILL.md"]);
  expect(readFileSync(laid(alice, "assets/a.png"))).toEqual(Buffer.of(255, 0));
  expect((await alice.client.skills.sync()).written).toEqual([]);
  need("git");
  execFileSync("git", ["init", "-q", alice.folder]);
  expect(String(execFileSync("git", ["-C", alice.folder, "status", "-suall"]))).toBe(
    "?? .claude/skills/mine/SKILL.md\n",
  );

  await alice.client.skills.delete("notes");
  expect((await alice.client.skills.sync()).removed).toHaveLength(2);
  expect(readdirSync(join(alice.folder, ".claude/skills"))).toEqual(["mine"]);
});

test("a copy that was edited is kept until it is shared", async () => {
  const { alice } = await automationTeam({ alice: "owner" });
  await alice.client.skills.add(folderWith({ "SKILL.md": manifest() }));
  await alice.client.skills.sync();
  writeFileSync(laid(alice), manifest("", "Better."));
  expect((await alice.client.skills.sync()).kept).toMatchObject([{ path: dirname(laid(alice)) }]);
  await alice.client.skills.add(".claude/skills/notes");
  expect((await alice.client.skills.sync()).kept).toEqual([]);
  expect(readFileSync(join(alice.folder, ".agents/skills/notes/SKILL.md"), "utf8")).toContain("Better.");
});

test("another member's skill needs trust or approval, and code needs approval whoever wrote it", async () => {
  const { alice, bob } = await automationTeam({ alice: "owner", bob: "member" });
  const { skills } = alice.client;
  await bob.client.skills.add(folderWith({ "SKILL.md": manifest() }));
  expect(await skills.sync()).toMatchObject({ written: [], needs_approval: ["notes"] });
  await alice.client.runner.trust("bob");
  expect((await skills.sync()).written).toHaveLength(2);

  const scripted = (line) =>
    folderWith({ "SKILL.md": manifest("metadata:\n  run: go.sh\n"), "go.sh": `#!/bin/sh\n${line}\n` });
  const { skill } = await bob.client.skills.add(scripted("echo one"));
  expect(skill).toMatchObject({ script: "go.sh", needs_approval: true });
  await skills.sync();
  expect(existsSync(laid(alice))).toBe(false);
  await skills.approve("notes", skill.hash);
  await skills.sync();
  expect(statSync(laid(alice, "go.sh")).mode & 0o100).toBe(0o100);
  await bob.client.skills.add(scripted("echo two"));
  await expect(skills.approve("notes", skill.hash)).rejects.toMatchObject({ code: "VERSION_CONFLICT" });
  expect((await skills.sync()).needs_approval).toEqual(["notes"]);
});

test.each([
  ["a helper", { "SKILL.md": manifest(), "help.py": "" }],
  ["a permission", { "SKILL.md": manifest("allowed-tools: Bash\n") }],
  ["an inline command", { "SKILL.md": manifest("", "Today is !`date`") }],
])("%s counts as code", async (_name, files) => {
  const { alice } = await automationTeam({ alice: "owner" });
  expect((await alice.client.skills.add(folderWith(files))).skill).toMatchObject({
    has_code: true,
    needs_approval: true,
  });
});

test("no name in a record and no link leads a write out of the folder", async () => {
  const { alice } = await automationTeam({ alice: "owner" });
  const file = (path, text = "") => ({ path, base64: btoa(text), executable: false });
  const write = async (...files) =>
    (await alice.session.project()).write({
      plan: async (view) => [{ type: "record", kind: "skill", id: await skillId(view, "notes"), value: { files } }],
      result: async () => {},
    });
  for (const path of [
    "../x.md",
    "/x.md",
    "a/../../x.md",
    "..\\x.md",
    "C:x.md",
    ".git/x.md",
    "skill.md",
    "SKILL.md/x.md",
    ".gitignore",
  ]) {
    await write(file("SKILL.md", manifest()), file(path));
    expect((await alice.client.skills.list()).skills, path).toEqual([]);
  }
  await write(file("SKILL.md", manifest().replace("name: notes", "name: ../notes")));
  expect((await alice.client.skills.list()).skills).toEqual([]);

  await write(file("SKILL.md", manifest()));
  const outside = scratchFolder();
  symlinkSync(outside, join(alice.folder, ".claude"));
  expect(await alice.client.skills.sync()).toMatchObject({
    written: [join(alice.folder, ".agents/skills/notes")],
    kept: [{}],
  });
  expect(readdirSync(outside)).toEqual([]);
});

test("each ready-made skill can be used at once, and a bad folder is refused with the cause", async () => {
  const { skills } = (await automationTeam({ alice: "owner" })).alice.client;
  for (const name of Object.keys(READY_MADE))
    expect((await skills.add(name)).skill).toMatchObject({ name, needs_approval: false });
  const linked = folderWith({ "SKILL.md": manifest() });
  symlinkSync(folderWith({ "secret.txt": "" }), join(linked, "more"));
  await expect(skills.add(linked)).rejects.toThrow(/is a link/);
  await expect(skills.add(folderWith({ "SKILL.md": "# Notes" }))).rejects.toThrow(/must start with a name/);
  await expect(skills.add(folderWith({ "SKILL.md": manifest(), "a.txt": "x".repeat(3e6) }))).rejects.toThrow(/2 MiB/);
});
