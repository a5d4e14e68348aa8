import type { Environment } from "../system/environment.ts";
import { PrivateFolder } from "../system/private-folder.ts";

/** Keeps task text in a private file while `use` runs. */
export function withBriefFile<T>(
  brief: string | undefined,
  env: Environment,
  use: (path: string | undefined) => Promise<T>,
): Promise<T> {
  if (brief === undefined) return use(undefined);
  return PrivateFolder.during((folder) => use(folder.write("task.md", brief)), env.TMPDIR || undefined);
}
