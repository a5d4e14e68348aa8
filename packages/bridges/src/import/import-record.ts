import { lazy, RecordType } from "@openmates/sdk";
import * as z from "zod/mini";

/** A collection that was imported, with how many tasks it then had. */
export const importRecord = new RecordType({
  kind: "import",
  schema: lazy(() => z.object({ format: z.string(), tasks: z.number() })),
  believedFrom: "writers",
  goesWithTask: false,
});
