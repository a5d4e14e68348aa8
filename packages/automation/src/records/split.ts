import {
  ACTIVE_AIS,
  field,
  type LogEvent,
  lazy,
  type ProjectView,
  RUNNABLE_AIS,
  type TaskSummary,
} from "@openmates/sdk";
import * as z from "zod/mini";
import { recordIds } from "../trust/shared-records.ts";
import { NAME_PATTERN } from "./run-schema.ts";

/** Its id starts with that of the task that was split, so it is erased with it. */
export const SPLIT = "split";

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

async function firstEvent(view: ProjectView, subject: string): Promise<LogEvent | undefined> {
  return (await view.log.events(subject, { limit: 1 }).next()).value;
}

/** Any member can write any record, so only the first version counts. */
export async function readSplit(view: ProjectView, id: string): Promise<StoredSplit | undefined> {
  const event = await firstEvent(view, `${SPLIT}:${id}`);
  const value = event && splitSchema().safeParse(await view.open(event, "record")).data;
  if (!event || !value) return undefined;
  const [seq] = event.at;
  return { ...value, account: event.account, device: await view.signerOf(seq), seq };
}

/** The split that made `task`, which landed in the same commit. */
export async function splitBehind(view: ProjectView, task: TaskSummary): Promise<StoredSplit | undefined> {
  const creation = task.card.parent ? await firstEvent(view, task.id) : undefined;
  const id = creation && (await view.open(creation, "note"))?.split;
  const split = typeof id === "string" ? await readSplit(view, id) : undefined;
  return split?.seq === creation?.at[0] ? split : undefined;
}

export const splitIds = (view: ProjectView, task = ""): Promise<string[]> => recordIds(view, SPLIT, task);
