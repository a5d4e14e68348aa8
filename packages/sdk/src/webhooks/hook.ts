import { field, lazy } from "@openmates/protocol";
import * as z from "zod/mini";

/** A schedule's webhook. `seed` is new with each secret. `secrets` has the secret, wrapped to each receiving device. */
export const hookSchema = lazy(() =>
  z.object({
    id: field.intent(),
    seed: field.hash(),
    secrets: z.record(field.hash(), z.string().check(z.maxLength(2000))),
  }),
);

export type Hook = z.output<ReturnType<typeof hookSchema>>;
