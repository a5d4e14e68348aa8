import * as z from "zod/mini";
import { field } from "./changes.ts";
import { lazy } from "./lazy.ts";

/** Both keep a request's JSON within its 64 KiB. */
export const MOST_WAKES = 300;
export const MARKS_PER_REQUEST = 200;

/** A writer's word that its commit puts something about a task in an account's inbox. */
export const wakeSchema = lazy(() =>
  z.object({
    account: field.hash(),
    task: field.uuid(),
    /** It ends a snooze. */
    direct: z.optional(z.boolean()),
    /** Set if it is only for followers: the last entry that gave the account a part in the task, or 0. */
    involved: z.optional(field.count()),
  }),
);

/** Until when an account has snoozed a task, or whether it follows it (1 or 0), as chosen after entry `seq`. */
const markSchema = () =>
  z.object({
    task: field.uuid(),
    kind: z.enum(["snoozed", "follows"]),
    value: field.count(),
    seq: field.count(),
    time: field.count(),
  });

/**
 * `key` is the private half of the device's own VAPID pair, and `contact` its `sub` claim (RFC 8292). There is no
 * place for `p256dh` or `auth`, so a relay cannot send a push that has content.
 * `seen` says that the device has told of all up to that entry.
 */
export const webPushRequestSchema = lazy(() => {
  const url = z.string().check(z.maxLength(2048));
  return z.union([
    z.strictObject({ action: z.literal("subscribe"), endpoint: url, key: field.hash(), contact: url }),
    z.object({ action: z.literal("unsubscribe") }),
    z.object({ action: z.literal("seen"), seq: field.count() }),
    z.object({ action: z.literal("mark"), marks: z.array(markSchema()).check(z.maxLength(MARKS_PER_REQUEST)) }),
  ]);
});

export type Wake = z.infer<ReturnType<typeof wakeSchema>>;
export type WakeMark = z.infer<ReturnType<typeof markSchema>>;
export type WebPushRequest = z.infer<ReturnType<typeof webPushRequestSchema>>;

/** Whether an account follows a task at entry `seq`. Its choice holds until it takes part anew. */
export function followsAt(choice: { on: boolean; seq: number } | undefined, involved: number, seq: number): boolean {
  if (!choice || choice.seq < involved) return involved > 0;
  return choice.on && (choice.seq < seq || involved > 0);
}
