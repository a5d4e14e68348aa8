import type { InboxExtension } from "@openmates/sdk";
import { ORDERS, RUN } from "../records/run.ts";
import { assistantEntries } from "./assistant.ts";
import { runEntries } from "./runs.ts";

export const taskOf: InboxExtension["taskOf"] = (kind, id) =>
  kind === RUN.kind || kind === ORDERS.kind ? id.slice(0, id.lastIndexOf("-")) : undefined;

export const entriesFor: InboxExtension["entriesFor"] = async (view, now, entries, tasks) =>
  assistantEntries(view, await runEntries(view, now, entries, tasks), tasks);
