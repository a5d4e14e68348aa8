import type { ChangedFile } from "@openmates/automation/types";
import { MOST_BYTES } from "../system/exec.ts";
import { isSourceName } from "./file-kinds.ts";
import type { Repository } from "./repository.ts";

const MOST_FILES_LISTED = 1000;
const SAMPLE_CHARACTERS = 64_000;
const DIFF = ["diff", "--no-ext-diff", "--no-textconv", "--no-color", "--no-renames", "--ignore-submodules=dirty"];

export interface Diff {
  files: ChangedFile[];
  text: string;
  complete: boolean;
}

/** Up to half of UTF-16 text is NUL bytes. */
function readsAsText(content: string): boolean {
  const sample = content.slice(0, SAMPLE_CHARACTERS);
  const rest = sample.replaceAll("\0", "");
  const unreadable = rest.match(/[^\P{Cc}\t\n\r]|\uFFFD/gu)?.length ?? 0;
  return sample.startsWith("#!") || (rest.length >= sample.length * 0.4 && unreadable <= rest.length * 0.15);
}

/** Git calls a file binary for one NUL byte, or because an attribute says so, and either would hide code from a review. */
async function asText(repository: Repository, from: string, to: string, path: string): Promise<Diff | undefined> {
  const { bytes, complete } = await repository.attempt([...DIFF, "--text", from, to, "--", `:(top,literal)${path}`]);
  const text = bytes.toString();
  const lines = text.split("\n");
  const hunks = lines.slice(lines.findIndex((line) => line.startsWith("@@")));
  const side = (sign: string): string[] => hunks.flatMap((line) => (line.startsWith(sign) ? line.slice(1) : []));
  const [added, removed] = [side("+"), side("-")];
  const contentAt = (commit: string) => repository.ask(["cat-file", "blob", `${commit}:${path}`]);
  const [before, after] = [await contentAt(from), await contentAt(to)];
  const wasText = before && !before.includes("\0");
  const hasText = [before, after, added.join("\n")].some((content) => content && readsAsText(content));
  if (!text || !(isSourceName(path) || wasText || hasText)) return undefined;
  const files = [{ path, added: added.length, removed: removed.length }];
  return { files, text, complete };
}

export async function diffOf(repository: Repository, from: string, to: string): Promise<Diff> {
  const range = [from, to, "--"];
  const rows = (await repository.git([...DIFF, "--numstat", "-z", ...range])).split("\0").filter(Boolean);
  const files: ChangedFile[] = [];
  const shownApart: string[] = [];
  let apart = "";
  let complete = rows.length <= MOST_FILES_LISTED;
  for (const row of rows.slice(0, MOST_FILES_LISTED)) {
    const [added, removed, ...parts] = row.split("\t");
    const path = parts.join("\t");
    const forced = added === "-" ? await asText(repository, from, to, path) : undefined;
    const counts = added === "-" ? { added: null, removed: null } : { added: Number(added), removed: Number(removed) };
    files.push(forced?.files[0] ?? { path, ...counts });
    if (!forced) continue;
    shownApart.push(`:(top,literal,exclude)${path}`);
    if (forced.complete && apart.length + forced.text.length <= MOST_BYTES) apart += forced.text;
    else complete = false;
  }
  const rest = await repository.attempt([...DIFF, ...range, ...(shownApart.length > 0 ? [":/", ...shownApart] : [])]);
  const text = (rest.bytes.toString() + apart).replaceAll("\0", "␀");
  return { files, text, complete: complete && rest.ok && rest.complete };
}
