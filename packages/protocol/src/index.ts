export * from "./admit.ts";
export * from "./blobs.ts";
export * from "./changes.ts";
export * from "./checker.ts";
export * from "./clocks.ts";
export * from "./commit.ts";
export * from "./entry.ts";
export * from "./errors.ts";
export * from "./fits.ts";
export * from "./heads.ts";
export * from "./hooks.ts";
export * from "./invisible.ts";
export * from "./json.ts";
export * from "./keys.ts";
export * from "./lazy.ts";
export * from "./limits.ts";
export * from "./mail.ts";
export * from "./parts.ts";
export * from "./rows.ts";
export { judge, rowsRead, type Verdict } from "./rules/judge.ts";
export { requireKnownRules, requireLoneRaise } from "./rules/log.ts";
export {
  assignedAccount,
  assignedAi,
  assigneeAfter,
  HELD,
  isByAi,
  needsApproval,
  sameAssignee,
  shortId,
} from "./rules/tasks.ts";
export * from "./transport.ts";
export * from "./vocabulary.ts";
export * from "./web-push.ts";
export * from "./wire.ts";
