import { hash } from "node:crypto";
import { appendFile, mkdir, readdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { fail, OpenMatesError } from "@openmates/sdk";

/** Each file's SHA-256, as `sha256sum` writes them. It also tells the next build which files are its own. */
const CHECKSUMS = "openmates-app.sha256";
/** The same for builds that have begun and not ended. */
const JOURNAL = ".openmates-app.unfinished";
const TEMPORARY = ".openmates-app.new";
/** They name the other files, so a host that serves the folder meanwhile must get them last. */
const ENTRY_POINTS = ["index.html", "sw.js"];
const MOST_NAMED = 3;

export interface AppFolder {
  folder: string;
  /** The SHA-256 of the list of checksums. */
  hash: string;
  files: number;
  /** What else the folder holds. It was left as it is, and the hash does not cover it. */
  other_files: string[];
}

/** The paths of all that is not hidden, such as `.git`. A link is not followed, and has no content. */
async function readTree(root: string, prefix = ""): Promise<Map<string, Buffer | undefined>> {
  const tree = new Map<string, Buffer | undefined>();
  for (const entry of await readdir(join(root, prefix), { withFileTypes: true })) {
    const name = prefix + entry.name;
    if (entry.name.startsWith(".")) continue;
    if (!entry.isDirectory()) tree.set(name, entry.isFile() ? await readFile(join(root, name)) : undefined);
    else for (const [inner, content] of await readTree(root, `${name}/`)) tree.set(inner, content);
  }
  return tree;
}

const checksumLine = (name: string, content: Buffer): string => `${hash("sha256", content)}  ${name}`;

function refuse(folder: string, names: string[]): never {
  const more = names.length > MOST_NAMED ? ` and ${names.length - MOST_NAMED} more` : "";
  return fail(
    "ALREADY_EXISTS",
    `${folder} holds something that no build of the app wrote: ${names.slice(0, MOST_NAMED).join(", ")}${more}. ` +
      "Nothing was changed. Name a new or empty folder.",
    { field: "folder" },
  );
}

async function replaceFiles(folder: string, files: Map<string, Buffer>, checksums: string): Promise<string[]> {
  await mkdir(folder, { recursive: true });
  const top = await readdir(folder);
  const lists = [CHECKSUMS, JOURNAL].filter((name) => top.includes(name));
  const visible = top.filter((name) => !name.startsWith("."));
  if (lists.length === 0 && visible.length > 0) refuse(folder, visible);

  const earlier = (await Promise.all(lists.map((name) => readFile(join(folder, name), "utf8")))).join("\n");
  const ownLines = new Set(earlier.split(/\r?\n/));
  const present = await readTree(folder);
  present.delete(CHECKSUMS);
  const others = [...present].flatMap(([name, content]) =>
    content && ownLines.has(checksumLine(name, content)) ? [] : [name],
  );
  const inTheWay = others.filter((other) => [...files.keys()].some((name) => `${name}/`.startsWith(`${other}/`)));
  if (inTheWay.length > 0) refuse(folder, inTheWay);

  async function replace(name: string, content: Buffer | string): Promise<void> {
    await mkdir(dirname(join(folder, name)), { recursive: true });
    await writeFile(join(folder, TEMPORARY), content);
    await rename(join(folder, TEMPORARY), join(folder, name));
  }
  await appendFile(join(folder, JOURNAL), `\n${checksums}`, { flush: true });
  const inOrder = [...files].sort(([a], [b]) => ENTRY_POINTS.indexOf(a) - ENTRY_POINTS.indexOf(b));
  for (const [name, content] of inOrder) if (!present.get(name)?.equals(content)) await replace(name, content);
  for (const name of present.keys()) if (!files.has(name) && !others.includes(name)) await rm(join(folder, name));
  await replace(CHECKSUMS, checksums);
  await rm(join(folder, JOURNAL));
  return others;
}

/** Copies the app from `source` into a folder that is new, empty, or holds an earlier build, even half of one. */
export async function writeAppFolder(source: string, target: string): Promise<AppFolder> {
  const folder = resolve(target);
  const files = (await readTree(source)) as Map<string, Buffer>;
  const checksums = [...files.keys()]
    .sort()
    .map((name) => `${checksumLine(name, files.get(name) as Buffer)}\n`)
    .join("");
  try {
    const others = await replaceFiles(folder, files, checksums);
    return { folder, hash: hash("sha256", checksums), files: files.size, other_files: others };
  } catch (cause) {
    if (cause instanceof OpenMatesError) throw cause;
    const { code, message } = cause as NodeJS.ErrnoException;
    const reason = code === "EEXIST" ? "it is not a folder." : message;
    throw new OpenMatesError("INVALID_INPUT", `Cannot write the app to ${folder}: ${reason}`, { cause });
  }
}
