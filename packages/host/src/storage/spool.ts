import { createCipheriv, createDecipheriv, randomBytes, randomUUID } from "node:crypto";
import { open, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type ByteStream, fail } from "@openmates/sdk";

/** Yields nothing until all has arrived, since a pipe cannot take bytes back. They wait on disk under a temporary key. */
export async function* whenWhole(bytes: ByteStream): AsyncGenerator<Uint8Array> {
  const noRoom = ({ message }: Error): never =>
    fail("STORAGE_ERROR", `The file cannot wait in ${tmpdir()}. Set TMPDIR, or save it to a file. ${message}`);
  const cipher = ["aes-256-ctr", randomBytes(32), randomBytes(16)] as const;
  const path = join(tmpdir(), `openmates-${randomUUID()}`);
  const file = await open(path, "wx+", 0o600).catch(noRoom);
  try {
    await rm(path);
    const hide = createCipheriv(...cipher);
    for await (const chunk of bytes) await file.appendFile(hide.update(chunk)).catch(noRoom);
    const reveal = createDecipheriv(...cipher);
    for await (const chunk of file.createReadStream({ start: 0, autoClose: false })) yield reveal.update(chunk);
  } finally {
    await file.close();
  }
}
