import { lazy } from "@openmates/sdk";
import * as z from "zod/mini";
import { type Provenance, provenanceFields, SharedRecord } from "../trust/shared-records.ts";

export const MOST_BYTES = 128 * 1024;
export const MEMORY_ID = "project";

/** What every agent is told about the project. */
export const MEMORY = new SharedRecord<{ text: string }, { text: string } & Provenance>({
  kind: "memory",
  schema: lazy(() => z.object({ text: z.string().check(z.maxLength(MOST_BYTES)), ...provenanceFields() })),
  tracksOrigin: true,
  content: ({ text }) => text,
  standsAlone: ({ text }) => text === "",
});
