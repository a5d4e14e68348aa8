import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { lacksPrograms } from "../../../test/support/needs.ts";
import { partsOf } from "../../automation/src/diff.ts";
import { shownFiles } from "../src/app/review/renames.ts";

const text = (word, count = 20) => Array.from({ length: count }, (_, index) => `${word} ${index + 1}\n`).join("");

/** Git's diff between two sets of files, as a runner makes it. A name that ends in .sh is executable. */
function diffOf(...trees) {
  const cwd = mkdtempSync(join(tmpdir(), "renames-"));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  const git = (...args) => execFileSync("git", args, { cwd, encoding: "utf8" });
  git("init", "-q");
  const ids = trees.map((files) => {
    for (const [name, content] of Object.entries(files))
      writeFileSync(join(cwd, name), content, { mode: name.endsWith(".sh") ? 0o755 : 0o644 });
    git("add", "-A");
    for (const name of Object.keys(files)) rmSync(join(cwd, name));
    return git("write-tree").trim();
  });
  return partsOf(git("diff", "--no-renames", ...ids));
}

describe.skipIf(lacksPrograms("git"))("a renamed file in a review", () => {
  test("is one file that shows every difference, and what is not a rename stays apart", () => {
    const latin = (byte) => Buffer.from([97, byte, 10]);
    const parts = diffOf(
      { "a é": text("a"), b: text("b"), c: text("c"), d: text("d"), e: "\0one", f: latin(0xe9), g: text("g", 2) },
      {
        "A è": text("a").replace("a 10\n", "ten\n"),
        "B.sh": text("b"),
        C: text("c"),
        C2: text("c"),
        D: text("other"),
        E: "\0one",
        F: latin(0xe8),
        G: text("g", 2).trimEnd(),
      },
    );
    const files = shownFiles(parts, true);
    const renames = files.flatMap(({ from, path, lines }) =>
      from ? [[from, path, lines(false).map((line) => line.text)]] : [],
    );
    expect(renames).toEqual([
      ["a é", "A è", ["…", " a 7", " a 8", " a 9", "-a 10", "+ten", " a 11", " a 12", " a 13", "…"]],
      ["b", "B.sh", ["old mode 100644", "new mode 100755", "Its text is unchanged."]],
      ["c", "C", ["Its text is unchanged."]],
      ["e", "E", ["It is a binary file."]],
      ["g", "G", [" g 1", "-g 2", "+g 2", "\\ No newline at end of file"]],
    ]);
    expect(files.flatMap(({ from, path }) => (from ? [] : path))).toEqual(["C2", "D", "F", "d", "f"]);
    const kept = files[0].lines(true).filter(({ after }) => after);
    expect(kept.map((line) => `${line.text.slice(1)}\n`).join("")).toBe(text("a").replace("a 10\n", "ten\n"));
    expect(shownFiles(parts, false)).toHaveLength(parts.length);
  });
});
