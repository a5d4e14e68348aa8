import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, mkdirSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { IS_WINDOWS, lacksPrograms } from "../../../test/support/needs.ts";
import { scratchFolder } from "../../../test/support/scratch.ts";
import { openClient } from "../src/index.ts";
import { findFolder } from "../src/storage/folder.ts";
import { findStateDir, prepareStateDir } from "../src/storage/state-folder.ts";

function git(cwd, ...args) {
  const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"];
  execFileSync("git", [...identity, ...args], { cwd, env: { PATH: process.env.PATH }, stdio: "pipe" });
}

function newRepository() {
  const base = scratchFolder();
  const main = join(base, "main");
  git(base, "init", main);
  git(main, "commit", "--allow-empty", "-m", "First");
  return { base, main };
}

describe.skipIf(lacksPrograms("git"))("the folder", () => {
  test("every worktree, subfolder and symbolic link leads to the one repository", () => {
    const { base, main } = newRepository();
    const other = join(base, "other tree é");
    git(main, "worktree", "add", "--detach", other);
    mkdirSync(join(other, "app"));
    symlinkSync(main, join(base, "alias"));

    for (const cwd of [main, other, join(other, "app"), join(base, "alias")]) {
      expect(findFolder(cwd)).toMatchObject({ root: main, inRepository: true });
    }
    expect(findFolder(join(other, "app")).lookup.slice(0, 5)).toEqual([
      join(other, "app"),
      join(main, "app"),
      other,
      main,
      base,
    ]);
  });

  test("the worktrees of a bare repository share it", () => {
    const { base, main } = newRepository();
    const bare = join(base, "bare.git");
    git(base, "clone", "--bare", main, bare);
    git(bare, "worktree", "add", join(base, "one"));
    expect(findFolder(join(base, "one")).root).toBe(bare);
  });

  test("skills and the memory go to the checkout, and never to a git folder that lies apart from it", async () => {
    const { base, main } = newRepository();
    git(base, "clone", "--bare", main, "bare.git");
    git(join(base, "bare.git"), "worktree", "add", join(base, "sibling"));
    git(main, "-c", "protocol.file.allow=always", "submodule", "add", join(base, "bare.git"), "inner");
    mkdirSync(join(base, "notes"));
    writeFileSync(join(base, "notes/SKILL.md"), "---\nname: notes\ndescription: Take notes\n---\nWrite it down.\n");
    for (const top of [join(base, "sibling"), join(main, "inner")]) {
      mkdirSync(join(top, "src"));
      const env = { OPENMATES_STATE_DIR: scratchFolder(), OPENMATES_KEYSTORE: "file", PATH: process.env.PATH };
      const client = await openClient({ env, cwd: join(top, "src") });
      await client.memory.edit({ text: "Use tabs" });
      await client.memory.sync();
      await client.skills.add(join(base, "notes"));
      await client.skills.sync();
      await client.close();
      expect(["AGENTS.md", ".agents/skills/notes"].filter((name) => !existsSync(join(top, name)))).toEqual([]);
    }
  });

  test("outside a repository it is the folder itself, then those above", () => {
    const folder = scratchFolder();
    writeFileSync(join(folder, ".git"), "not git's");
    const { lookup, ...rest } = findFolder(folder);
    expect(rest).toEqual({ root: folder, inRepository: false });
    expect(lookup.slice(0, 2)).toEqual([folder, dirname(folder)]);
  });
});

describe("the state folder", () => {
  test.runIf(process.platform === "linux")("is OPENMATES_STATE_DIR, else in the data folder", () => {
    expect(findStateDir({ HOME: "/h", OPENMATES_STATE_DIR: "state" }, "/cwd")).toBe("/cwd/state");
    expect(findStateDir({ HOME: "/h", XDG_DATA_HOME: "/data" }, "/cwd")).toBe("/data/openmates-tasks");
    expect(findStateDir({ HOME: "/h", XDG_DATA_HOME: "data", OPENMATES_STATE_DIR: "" }, "/cwd")).toBe(
      "/h/.local/share/openmates-tasks",
    );
  });

  test.skipIf(IS_WINDOWS)("is closed to other users, whether new or made by hand", () => {
    const byHand = scratchFolder();
    chmodSync(byHand, 0o755);
    for (const stateDir of [join(scratchFolder(), "a", "b"), byHand]) {
      prepareStateDir(stateDir);
      expect(statSync(stateDir).mode & 0o777).toBe(0o700);
    }
  });

  test("a file in its place is a clear error", () => {
    const file = join(scratchFolder(), "file");
    writeFileSync(file, "");
    expect(() => prepareStateDir(file)).toThrow(/state folder .* cannot be used/);
  });
});

test("a state folder that starts with ~ is in the home folder", () => {
  const [HOME, cwd] = [scratchFolder(), scratchFolder()];
  expect(findStateDir({ HOME, OPENMATES_STATE_DIR: "~/board" }, cwd)).toBe(join(HOME, "board"));
  expect(findStateDir({ HOME, OPENMATES_STATE_DIR: "~board" }, cwd)).toBe(join(cwd, "~board"));
});
