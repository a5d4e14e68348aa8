// Text that someone has typed and not sent. It stays on this device, sealed, and is erased with its task or comment.

import { rowKey } from "@openmates/protocol";
import { scanRange, withPrefix } from "../store/store.ts";
import type { Project } from "./project.ts";

/** A draft's name may end with a task's id or a run's, and before that a comment's: `comment COMMENT TASK`. */
const OWNER = /(?: ([\da-f-]{36}))? ([\da-f-]{36})\S*$/;

/** A project's drafts on this device, by name. */
export function readDrafts(project: Project): Promise<Record<string, unknown>> {
  return project.local.read(async ({ log, vault }) => {
    const drafts: [string, unknown][] = [];
    for await (const found of scanRange(log.transaction, withPrefix(log.draftPrefix())))
      for (const [key, sealed] of found) drafts.push(vault.open(key, sealed));
    return Object.fromEntries(drafts);
  });
}

/** Keeps a draft, unless what it is about has been erased. Null deletes it. */
export function writeDraft(project: Project, name: string, value: unknown): Promise<void> {
  const [, item = "", subject = ""] = OWNER.exec(name) ?? [];
  return project.local.write(async ({ log, vault }) => {
    const key = log.draftPrefix({ subject, item }) + vault.blind(name);
    const task = subject ? await log.row(rowKey.task(subject)) : undefined;
    const comment = item ? await log.row(rowKey.comment(subject, item)) : undefined;
    const isGone = value === null || task?.deleted || comment?.deleted;
    await log.transaction.write([[key, isGone ? null : vault.seal(key, [name, value])]]);
  });
}
