import { inboxOperations } from "@openmates/automation/operations/inbox";
import { attentionOperations } from "@openmates/sdk";

/** The part of `operations` that the CLI's `inbox` and `feed` need. */
export const operations = { ...inboxOperations, ...attentionOperations };
