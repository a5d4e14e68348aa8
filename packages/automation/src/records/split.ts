import {
  ACTIVE_AIS,
  field,
  type LogEvent,
  lazy,
  type ProjectView,
  RecordType,
  RUNNABLE_AIS,
  type TaskSummary,
} from "@openmates/sdk";
import * as z from "zod/mini";
import { onlyFirstVersion } from "./run.ts";
import { NAME_PATTERN } from "./run-schema.ts";

const text = () => z.nullable(z.string());

const splitSchema = lazy(() =>
  z.object({
    /** The texts that the subtasks were made from. */
    sources: z.array(
      z.object({
        hash: field.hash(),
        authors: z.array(
          z.object({
            account: field.hash(),
            device: z._default(z.nullable(field.hash()), null),
            ai: z.nullable(z.enum(ACTIVE_AIS)),
            thread: text(),
            origin: text(),
            via: z.optional(z.object({ source: z.string(), authors: z.optional(z.array(z.string())) })),
          }),
        ),
      }),
    ),
    agent: z.nullable(z.enum(RUNNABLE_AIS)),
    subtasks: z.array(
      z.object({ task: field.uuid(), wave: field.count(), skill: z.nullable(z.string().check(z.regex(NAME_PATTERN))) }),
    ),
  }),
);

export type SplitValue = z.output<ReturnType<typeof splitSchema>>;
export type StoredSplit = SplitValue & { account: string; device: string; seq: number };

/** How a task was split. Its id starts with that task's. Only the first version counts, so nobody can change it. */
export const SPLIT = new RecordType({
  kind: "split",
  schema: splitSchema,
  believedFrom: onlyFirstVersion,
  goesWithTask: true,
});

export async function readSplit(view: ProjectView, id: string): Promise<StoredSplit | undefined> {
  const split = await SPLIT.read(view, id, { oldestFirst: true });
  return split && { ...split.value, account: split.account, device: await view.signerOf(split.seq), seq: split.seq };
}

/** The split that made `task`, which landed in the same commit. */
export async function splitBehind(view: ProjectView, task: TaskSummary): Promise<StoredSplit | undefined> {
  const creation: LogEvent | undefined = task.card.parent && (await view.events(task.id, { limit: 1 }).next()).value;
  const id = creation && (await view.open(creation, "note"))?.split;
  const split = typeof id === "string" ? await readSplit(view, id) : undefined;
  return split?.seq === creation?.at[0] ? split : undefined;
}
