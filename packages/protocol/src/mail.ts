import * as z from "zod/mini";
import { field } from "./changes.ts";
import { lazy } from "./lazy.ts";

const MOST_ANSWER_DIGITS = 60_000;
export const LONGEST_CODE_SECONDS = 30 * 24 * 60 * 60;

const answer = lazy(() => z.string().check(z.maxLength(MOST_ANSWER_DIGITS), z.regex(/^[0-9a-f]+$/)));

/**
 * A mailbox holds the one sealed answer to a code. Its `ticket` derives from the code's secret and does not reveal it.
 * A device of the log opens and closes a box. Whoever has the ticket answers and reads.
 */
export const mailRequestSchema = lazy(() => {
  const ticket = field.hash();
  return z.union([
    z.object({ action: z.literal("open"), ticket, seconds: field.count().check(z.lte(LONGEST_CODE_SECONDS)) }),
    z.object({ action: z.literal("answer"), ticket, answer: answer() }),
    z.object({ action: z.enum(["read", "close"]), ticket }),
  ]);
});

/** A box after a request. Only the first answer is kept. One that is closed, expired or never was is not `open`. */
export const mailboxSchema = lazy(() => z.object({ open: z.boolean(), answer: z.nullable(answer()) }));

/** `rules` is the newest version that the relay can judge. One that knows only version 1 leaves it out. */
export const homeSchema = lazy(() => z.object({ log: z.nullable(field.hash()), rules: z.optional(field.count()) }));

export type MailRequest = z.infer<ReturnType<typeof mailRequestSchema>>;
export type Mailbox = z.infer<ReturnType<typeof mailboxSchema>>;
