import { type Head, type PartOwner, type Position, rowKey } from "@openmates/protocol";
import type { ProjectView } from "../replica/view.ts";
import { sortable, withPrefix } from "../store/store.ts";

/** What a write asked for. Its text is named here, and its other fields may differ between releases. */
export type RequestedChange =
  | {
      /** A new task. */
      type: "create";
      /** Its fields. */
      card: {
        /** Its title. */
        title: string;
      };
      /** Its description. */
      description?: string;
    }
  | {
      /** An edit of a task. */
      type: "edit";
      /** The fields that it sets. Null clears one. */
      set?: {
        /** The new title. */
        title?: string | null;
        /** Why the task is blocked. */
        blocked?: {
          /** The reason, in words. */
          text?: string | null;
        } | null;
      };
      /** The change to the description. */
      description?: {
        /** The new description. */
        to: string;
      };
    }
  | {
      /** A new comment. */
      type: "comment";
      /** The comment. */
      content: {
        /** Its text. */
        message: string;
      };
    }
  | {
      /** An edit of a comment. */
      type: "comment-edit";
      /** The change to its text. */
      message: {
        /** The new text. */
        to: string;
      };
    }
  | {
      /** Any other write. */
      type: "delete" | "trash" | "restore" | "record" | "device" | "epoch" | "change";
    };

/** A change on a branch that a repair gave up. It may or may not have been sent again since. */
export interface AbandonedChange {
  /** Who made it. */
  account_id: string;
  /** Unix seconds. */
  created_at: number;
  /** What it asked for, with all its text. */
  intent: RequestedChange;
}

/** Filed under its owner, so that a deletion erases it with the rest. */
export async function keepChange(
  { log, vault }: ProjectView,
  owner: PartOwner,
  [branch, [seq, index]]: [Head, Position],
  change: AbandonedChange,
): Promise<void> {
  const name = `${log.abandonedPrefix(owner)}${sortable(seq)}.${sortable(index, 3)}.${branch.hash.slice(0, 16)}`;
  await vault.put(log.transaction, name, change);
}

export async function isErased({ log }: ProjectView, { subject, item }: PartOwner): Promise<boolean> {
  const [kind = "", id] = subject.split(":");
  const keys = id ? [rowKey.record(kind, id)] : [rowKey.task(subject), rowKey.comment(subject, item)];
  return [...(await log.rows(keys)).values()].some((row) => (row as { deleted: boolean }).deleted);
}

export async function abandonedChanges({ log, vault }: ProjectView): Promise<AbandonedChange[]> {
  const found = await log.transaction.range(withPrefix(log.abandonedPrefix()));
  return found
    .map(([name, sealed]) => vault.open<AbandonedChange>(name, sealed))
    .sort((a, b) => a.created_at - b.created_at);
}
