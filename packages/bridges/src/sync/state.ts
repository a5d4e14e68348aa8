import { BRIDGE_LINK, lazy, type ProjectView, RecordType, type TaskSummary, UUID_PATTERN } from "@openmates/sdk";
import * as z from "zod/mini";

/** What a task and its ticket last agreed on. It is a record under the task's id, and no task without one is ever sent. */
const stateSchema = lazy(() =>
  z.looseObject({
    source: z.string(),
    /** Absent while a published task has no ticket yet. */
    card: z.optional(z.string().check(z.regex(/^[0-9a-f-]{32,36}$/))),
    /** Each side's digest of a field when they last agreed. They differ where the service reformats. */
    fields: z.record(z.string(), z.object({ here: z.optional(z.string()), there: z.optional(z.string()) })),
    /** The task's version at the last change of status that was dealt with, and the ticket's column then. */
    move: z.number(),
    column: z.optional(z.string()),
    /** That change was made on the ticket. */
    movedThere: z.optional(z.boolean()),
    /** Digests of the ticket's labels, and of the pull request that it was given. */
    labels: z.optional(z.array(z.string())),
    pullRequest: z.optional(z.string()),
    /** Comments up to this entry have been sent. */
    commentsUpTo: z.number(),
    /** Something to tell the ticket's readers alone. */
    notice: z.optional(z.object({ id: z.string(), text: z.string(), asks: z.optional(z.boolean()) })),
    /** Where resolved comments are hidden: the references of those last sent, and of one that awaits an answer. */
    sent: z.optional(z.array(z.string())),
    question: z.optional(z.string()),
    /** The ticket's time of change when it was last read, and whether no later change can bear the same time. */
    asOf: z.optional(z.number()),
    settled: z.optional(z.boolean()),
    /** The latest edit that the service's history then showed. */
    accountedAt: z.optional(z.number()),
    gone: z.optional(z.boolean()),
    /** The one process that may write to the ticket, until a time in Unix seconds. */
    sender: z.optional(z.object({ device: z.string(), pid: z.number(), id: z.string(), until: z.number() })),
  }),
);

export type SyncState = z.output<ReturnType<typeof stateSchema>>;

export const syncRecord = new RecordType<SyncState>({
  kind: BRIDGE_LINK,
  schema: stateSchema,
  believedFrom: "writers",
  goesWithTask: false,
});

export interface SyncedTask {
  task: TaskSummary;
  state: SyncState;
  /** Of the record, and the entry that holds it. */
  version: number;
  seq: number;
}

/** Undefined if the task has no ticket, or was deleted. */
export async function readSynced(view: ProjectView, id: string): Promise<SyncedTask | undefined> {
  const record = UUID_PATTERN.test(id) ? await syncRecord.read(view, id) : undefined;
  const task = record && (await view.task(id));
  return task && { task, state: record.value, version: record.version, seq: record.seq };
}

/** Makes ids that are the same on every try and every computer, and tell the relay nothing. */
export type IdMaker = (...names: string[]) => string;
