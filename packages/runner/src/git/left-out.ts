import { isWithin } from "@openmates/automation/review/left-out";
import type { LeftOutFile as Listed } from "@openmates/automation/types";

const MOST_NAMED = 200;

export type LeftOutFile = Listed & { changed?: boolean };

/** Too many to read, as in a `node_modules` that is not ignored, are named by their top folders. */
export function named(files: LeftOutFile[]): LeftOutFile[] {
  if (files.length <= MOST_NAMED) return files;
  const changed = files.filter((file) => file.changed);
  const folders = [...files, ...changed].map((file) => ({ ...file, path: file.path.replace(/\/.*/s, "/") }));
  return [...new Map(folders.map((file) => [file.path, file])).values()].slice(0, MOST_NAMED);
}
