import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Environment } from "./driver.ts";

/** Every user of a computer can read a command line, so task text goes in a private file while `use` runs. */
export async function withBriefFile<T>(
  brief: string | undefined,
  env: Environment,
  use: (path: string | undefined) => Promise<T>,
): Promise<T> {
  if (brief === undefined) return use(undefined);
  const folder = mkdtempSync(join(env.TMPDIR || tmpdir(), "openmates-"));
  try {
    const path = join(folder, "task.md");
    writeFileSync(path, brief, { mode: 0o600 });
    return await use(path);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
