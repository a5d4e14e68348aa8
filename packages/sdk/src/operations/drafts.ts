import * as z from "zod/mini";
import { operation } from "./operation.ts";

const drafts = () => import("../project/drafts.ts");

/** Only the board shows what is unsent in this way, so these are in no other front end's table. */
export const draftOperations = {
  "drafts.read": operation({
    description: "Read the text that was typed on this computer's board, and not sent",
    run: async (_, { project }) => (await drafts()).readDrafts(await project()),
  }),
  "drafts.write": operation({
    description: "Keep a draft, or delete it with null",
    input: () => ({ name: z.string(), value: z.optional(z.unknown()) }),
    run: async ({ name, value = null }, { project }) => (await drafts()).writeDraft(await project(), name, value),
  }),
  "outbox.read": operation({
    description: "Read the first writes that wait for the relay",
    input: () => ({ limit: z.int() }),
    run: async ({ limit }, { project }) =>
      (await import("../upkeep/sync-report.ts")).readOutbox(await project(), limit),
  }),
};
