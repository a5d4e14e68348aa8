import { constants, createReadStream } from "node:fs";
import { access, lstat, open, realpath, rename, stat, writeFile } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { TemporaryPath } from "@openmates/agents/system";
import { type ByteStream, type FileSource, type Files, fail, OpenMatesError, retryWith } from "@openmates/sdk";
import { whenWhole } from "./spool.ts";

const LONGEST_NAME_BYTES = 255;

/** Turns a name that someone else chose into one that stays inside its folder and is valid on every platform. */
export function plainFileName(name: string): string {
  const last = name.split(/[/\\]/).findLast((step) => step !== "") ?? "";
  const plain = last
    .replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069<>:"|?*]/gu, "_")
    .replace(/[. ]+$/, "")
    .replace(/^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))/i, "_");
  const characters = [...plain];
  // It is cut from the front, which keeps the extension.
  while (Buffer.byteLength(characters.join("")) > LONGEST_NAME_BYTES) characters.shift();
  return characters.join("") || "attachment";
}

function explained(error: unknown, doing: string): unknown {
  const { syscall, message } = error as NodeJS.ErrnoException;
  if (!syscall) return error;
  const reason = /^\w+: ([^,]+)/.exec(message)?.[1] ?? message;
  return new OpenMatesError("INVALID_INPUT", `Cannot ${doing}: ${reason}.`, { cause: error });
}

async function read(path: string): Promise<FileSource> {
  async function* bytes(): AsyncGenerator<Uint8Array> {
    try {
      yield* createReadStream(path);
    } catch (error) {
      throw explained(error, `read ${path}`);
    }
  }
  const found = await stat(path);
  if (found.isDirectory()) fail("INVALID_INPUT", `${path} is a folder. Attach its files, or an archive of it.`);
  await access(path, constants.R_OK);
  return { name: basename(path), size: found.isFile() ? found.size : undefined, bytes: bytes() };
}

/** `path` appears only once all the bytes are there. */
async function writeWhole(path: string, bytes: ByteStream, mode: number | undefined): Promise<void> {
  const partial = new TemporaryPath(dirname(path), "partial");
  try {
    const file = await open(partial.path, "wx", mode);
    await writeFile(file, bytes)
      .then(() => file.sync())
      .finally(() => file.close());
    await rename(partial.path, path);
  } finally {
    partial.remove();
  }
}

async function save(output: string, name: string, bytes: ByteStream, mode: number | undefined): Promise<string> {
  const found = await stat(output).catch(() => undefined);
  if (found?.isDirectory()) {
    const path = join(output, plainFileName(name));
    if (await lstat(path).catch(() => undefined)) {
      fail("ALREADY_EXISTS", `${path} exists already.`, retryWith("To replace it", { output: path }));
    }
    await writeWhole(path, bytes, mode);
    return path;
  }
  // A pipe or device must be written to, not replaced.
  if (found && !found.isFile()) await writeFile(output, whenWhole(bytes));
  else await writeWhole(found ? await realpath(output) : output, bytes, found?.mode ?? mode);
  return output;
}

export function filesFrom(cwd: string): Files {
  return {
    read: (path) => read(resolve(cwd, path)).catch((error) => Promise.reject(explained(error, `read ${path}`))),
    async save(output, name, bytes, mode) {
      try {
        const path = resolve(cwd, output);
        // `resolve` drops the slash that says this is a folder.
        if (/[/\\]$/.test(output)) await access(path);
        return await save(path, name, bytes, mode);
      } catch (error) {
        throw explained(error, `write ${output}`);
      }
    },
  };
}
