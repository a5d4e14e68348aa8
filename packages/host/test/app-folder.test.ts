import { hash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import * as fs from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import { expect, test, vi } from "vitest";
import { scratchFolder } from "../../../test/support/scratch.ts";
import { writeAppFolder } from "../src/servers/app-folder.ts";

vi.mock("node:fs/promises", { spy: true });

function folderOf(files, folder = scratchFolder()) {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return folder;
}

const contentOf = (folder) =>
  Object.fromEntries(
    readdirSync(folder, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => join(entry.parentPath, entry.name))
      .map((path) => [relative(folder, path), readFileSync(path, "utf8")]),
  );

const version = (n) => folderOf({ "index.html": `page ${n}`, "sw.js": `worker ${n}`, [`assets/${n}.js`]: `${n}` });

async function built(source) {
  const folder = join(scratchFolder(), "new", "site");
  await writeAppFolder(source, folder);
  return folder;
}

test("a build over an older one equals a first build, and keeps what the host added", async () => {
  const added = { CNAME: "name", ".git/HEAD": "main" };
  const folder = folderOf(added, await built(version(1)));
  const result = await writeAppFolder(version(2), folder);

  expect(contentOf(folder)).toEqual({ ...contentOf(await built(version(2))), ...added });
  expect(result).toEqual({
    folder,
    files: 3,
    other_files: ["CNAME"],
    hash: hash("sha256", readFileSync(join(folder, "openmates-app.sha256"))),
  });
  expect(await writeAppFolder(version(2), folder)).toEqual(result);
});

test("a build that is cut short at any write leaves a whole page, and any later build mends it", async () => {
  const { rename } = await vi.importActual("node:fs/promises");
  for (const isFirst of [true, false]) {
    for (let writes = 0; writes < 4; writes++) {
      const folder = isFirst ? scratchFolder() : await built(version(1));
      for (let done = 0; done < writes; done++) vi.mocked(fs.rename).mockImplementationOnce(rename);
      vi.mocked(fs.rename).mockRejectedValueOnce(new Error("no space left"));
      await expect(writeAppFolder(version(2), folder)).rejects.toThrow("no space left");

      const left = contentOf(folder);
      if (left["index.html"]) expect(left).toHaveProperty([`assets/${left["index.html"].at(-1)}.js`]);
      await writeAppFolder(version(3), folder);
      expect(contentOf(folder)).toEqual(contentOf(await built(version(3))));
    }
  }
});

test("nothing that someone else wrote is replaced", async () => {
  const linked = folderOf({ "openmates-app.sha256": "" });
  symlinkSync(scratchFolder(), join(linked, "assets"));
  const cases = [
    [folderOf({ "notes.txt": "mine" }), "notes.txt"],
    [folderOf({ "index.html": "mine" }, await built(version(1))), "index.html"],
    [linked, "assets"],
  ];
  for (const [folder, name] of cases) {
    const before = contentOf(folder);
    await expect(writeAppFolder(version(2), folder)).rejects.toThrow(`no build of the app wrote: ${name}.`);
    expect(contentOf(folder)).toEqual(before);
  }
  await expect(writeAppFolder(version(1), join(cases[0][0], "notes.txt"))).rejects.toThrow("it is not a folder");
});
