import { existsSync } from "node:fs";
import { stat } from "node:fs/promises";
import { join } from "node:path";
import { fail, LIMITS, retryWith } from "@openmates/sdk";
import { unreadable } from "../text/file.ts";
import type { ImportFormat } from "./record.ts";

/** Where each tool keeps its tasks, from the repository's root inwards. */
const HOMES: [ImportFormat, string[]][] = [
  ["beads", [".beads/issues.jsonl", "issues.jsonl"]],
  ["taskmaster", [".taskmaster/tasks/tasks.json", "tasks/tasks.json", "tasks.json"]],
  ["backlog-md", ["backlog", ".backlog"]],
];

export function checkSize(bytes: number, path: string): void {
  if (bytes > LIMITS.importBytes) {
    fail("LIMIT_EXCEEDED", `${path} is over the limit of ${LIMITS.importBytes / 2 ** 20} MiB for an import. Split it.`);
  }
}

export function checkCount(count: number, most: number, things: string): void {
  if (count <= most) return;
  fail(
    "LIMIT_EXCEEDED",
    `The file is over the limit of ${most.toLocaleString("en")} ${things} for an import. Split it.`,
  );
}

/** The file or Backlog.md folder that a path stands for. `-` is stdin. */
export async function locate(path: string, from?: ImportFormat): Promise<{ path: string; isFolder: boolean }> {
  const stats = path === "-" ? undefined : await stat(path).catch((error) => unreadable(path, error));
  checkSize(stats?.size ?? 0, path);
  if (!stats?.isDirectory()) return { path, isFolder: false };
  const found = HOMES.flatMap(([format, homes]) => {
    const home = homes.map((name) => join(path, name)).find(existsSync);
    return home && (from ?? format) === format ? [{ format, path: home, isFolder: format === "backlog-md" }] : [];
  });
  if (found.length > 1) {
    const advice = retryWith("To choose", { from: null });
    fail("INVALID_INPUT", `${path} holds tasks of ${found.map((it) => it.format).join(" and ")}.`, advice);
  }
  if (!found[0] && from && from !== "backlog-md") fail("INVALID_INPUT", `${path} is a folder. Name the ${from} file.`);
  return found[0] ?? { path, isFolder: true };
}
