import { about, longText, optional, shortText } from "@openmates/sdk";
import * as z from "zod/mini";
import type { PlannedSubtask } from "../results/split.ts";

export const MOST_SUBTASKS = 50;

export const planSchema = (): z.ZodMiniType<PlannedSubtask[], PlannedSubtask[]> =>
  z
    .array(
      z.strictObject({
        title: shortText("title"),
        description: optional(longText("description", { blank: true }), "All that its agent needs to know"),
        criteria: z.optional(z.array(shortText("criterion"))),
        after: about(z.optional(z.array(z.int())), "Earlier subtasks that it waits for, counted from 1"),
        skill: z.optional(z.string()),
      }),
    )
    .check(z.minLength(2), z.maxLength(MOST_SUBTASKS));
