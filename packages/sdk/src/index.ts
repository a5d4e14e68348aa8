// All that other packages may use of the SDK.

export {
  asKey,
  type ByteStream,
  concat,
  deriveKey,
  fromHex,
  fromUtf8,
  hashBytes,
  hashFields,
  type Key,
  labelled,
  randomBytes,
  randomKey,
  type Signer,
  toHex,
  utf8,
} from "@openmates/crypto";
export {
  ACTIVE_AIS,
  type ActiveAi,
  type Advice,
  AI_NAMES,
  type AiIdentity,
  type Assignee,
  assignedAccount,
  assignedAi,
  assigneeAfter,
  BLOBS_PER_CHANGE,
  BRIDGE_LINK,
  type ChangeOf,
  DEFAULT_KEY,
  type Delivery,
  displayId,
  displayLike,
  type ErrorCode,
  type ErrorData,
  endOfEntry,
  expectManyChecks,
  type FurtherAi,
  fail,
  field,
  GRANTED_AIS,
  type GrantedAi,
  type HeldDelivery,
  HOOK_LIMITS,
  hasCode,
  hookPath,
  INVISIBLE,
  isClosed,
  isFuture,
  isPerson,
  LAST_SECOND,
  LIMITS,
  LOOPBACK,
  lazy,
  MOST_SKEW_SECONDS,
  type NextStep,
  needsComputer,
  needsGrant,
  OpenMatesError,
  RUNNABLE_AIS,
  type RunnableAi,
  retryWith,
  STATUSES,
  type Status,
  shortId,
  stillWaits,
  subjectOf,
  suggest,
  type Transport,
  UUID_PATTERN,
  unhidden,
  withPresentNames,
} from "@openmates/protocol";
export { deviceNames } from "./account/account-log.ts";
export type { DeviceInfo, DeviceRemoval } from "./account/devices.ts";
export { onlyCopies } from "./account/only-copy.ts";
export { diskOf } from "./attachments/disk.ts";
export type { AttachmentContent } from "./attachments/download.ts";
export { type AttachedFile, type Attachment, filesOf, taskFiles } from "./blobs/files.ts";
export { downloadBlob, uploadBlob } from "./blobs/transfer.ts";
export { type ClientOf, createClient } from "./client/client.ts";
export { type ParsedCode, parseCode } from "./codes/kinds.ts";
export { codeRelay } from "./codes/relay.ts";
export type { Feed, FeedItem } from "./inbox/feed.ts";
export { type Inbox, type InboxItem, type InboxRequest, type InboxSource, readInbox } from "./inbox/read.ts";
export { isAskedToReview } from "./inbox/standing.ts";
export {
  about,
  choice,
  count,
  date,
  flag,
  labels,
  longText,
  namesTask,
  normalWord,
  optional,
  type Parsed,
  type Shape,
  several,
  shortText,
  taskId,
  taskIds,
} from "./input/fields.ts";
export { parseInput } from "./input/parse.ts";
export { putSlot, readSlot } from "./live/slots.ts";
export { milestoneText } from "./milestones/authors.ts";
export { listMilestones, type MilestoneDetails, type MilestoneList } from "./milestones/manage.ts";
export type { Milestone } from "./milestones/progress.ts";
export { allMilestones, MILESTONE, MILESTONE_CHARACTERS, type MilestoneValue } from "./milestones/record.ts";
export { matchMilestone } from "./milestones/resolve.ts";
export type { Caller } from "./model/caller.ts";
export { type Body, type Card, cardSchema, type Note } from "./model/content.ts";
export { fold } from "./model/fold.ts";
export { actorName, aiIdentity, commentFactsSchema, type ImportedFacts, taskFactsSchema } from "./model/imported.ts";
export type { InboxEntry } from "./model/inbox-entry.ts";
export {
  type CardPatch,
  type CommentIntent,
  type CreateIntent,
  type EditIntent,
  type Intent,
  toUuid,
} from "./model/intents.ts";
export { compactCard, mergeCard, mergeText } from "./model/merge.ts";
export { mergeLines } from "./model/merge-lines.ts";
export { type Metadata, mergeMetadata, metadataOf, metadataPatch } from "./model/metadata.ts";
export type { Notice, Progress } from "./model/notice.ts";
export { type Bucket, bucketOf, bucketsOf, positionOf, type TaskSummary } from "./model/summary.ts";
export type { OneOrMany, RelatedTask, SubtaskProgress, Task, TaskIds, TaskListItem } from "./model/task.ts";
export { type NameWith, PLAIN_FIELDS, type PlainField, TIME_FIELDS } from "./model/task-fields.ts";
export { INSTRUCTIONS, PROMPT_FIELDS, TEXT_FIELDS, type TextField } from "./model/task-text.ts";
export { BLOCK_CODES, LARGEST_ESTIMATE, labelKey, PRIORITIES, priority } from "./model/words.ts";
export { deviceRemoval } from "./operations/account.ts";
export { attentionOperations, inboxFields } from "./operations/attention.ts";
export { type CallOptions, callOperation } from "./operations/call.ts";
export { draftOperations } from "./operations/drafts.ts";
export { type ReadyList, readyListing } from "./operations/find-tasks.ts";
export { joinOperations, type Operation, type OperationTable, operation } from "./operations/operation.ts";
export type { ProjectInfo } from "./operations/projects.ts";
export type { BoardColumn, TaskList } from "./operations/read-tasks.ts";
export { moveFields } from "./operations/status.ts";
export { sdkOperations } from "./operations/table.ts";
export { taskOperations } from "./operations/task-table.ts";
export { attribute } from "./people/actor.ts";
export {
  type Author,
  authorOf,
  commentAuthors,
  deviceCheck,
  type FieldAuthors,
  fieldAuthors,
  fieldEdits,
  ownWordsCheck,
} from "./people/authors.ts";
export { browserDevices, browserTrust, setBrowserTrust, untrustedBrowsers } from "./people/browser-trust.ts";
export { untrustedBrowserEvents } from "./people/browser-writes.ts";
export { describeAuthor, describeAuthors, memberNameFor, type Reader, shortName } from "./people/describe-authors.ts";
export { VOUCH } from "./people/records.ts";
export { formerDevices, type RemovedDevice, removedDevices, signedByAny } from "./people/removed-devices.ts";
export {
  deviceRows,
  isBrowser,
  memberName,
  memberNames,
  resolveAssignee,
  resolveMember,
  roleOf,
  rosterOf,
} from "./people/roster.ts";
export { currentKey, keysOf, ownAccounts, replacedOwners } from "./people/successors.ts";
export { findProject } from "./project/catalog.ts";
export type { Context } from "./project/context.ts";
export { Project, projectHash } from "./project/project.ts";
export type { Computer, Extensions, FileSource, Files, Folder, InboxExtension } from "./project/services.ts";
export { Session, type WaitingAnswer } from "./project/session.ts";
export { settledNow } from "./project/settled-now.ts";
export type { TaskWrite } from "./project/writing.ts";
export { isPushOn, noteWoken, subscribe, unsubscribe } from "./push/subscription.ts";
export { commentVersions, currentComment, editedSince } from "./replica/comments.ts";
export type { LogEvent } from "./replica/log.ts";
export { type BelievedFrom, type RecordDeclaration, RecordType, type RecordVersion } from "./replica/records.ts";
export { ProjectView, versionWritten } from "./replica/view.ts";
export { LocalData } from "./store/local-data.ts";
export { sortable } from "./store/store.ts";
export { type ActivityEntry, isActivity, presentEntry } from "./tasks/activity.ts";
export { changeTasks, editIntents, type TaskEdit } from "./tasks/change-tasks.ts";
export { rejectionEvents, type TaskDetails } from "./tasks/details.ts";
export { isEligible } from "./tasks/eligibility.ts";
export { readySelection } from "./tasks/filter.ts";
export { checkEdges } from "./tasks/graph.ts";
export type { FieldChange } from "./tasks/history.ts";
export { checkItems } from "./tasks/inputs.ts";
export {
  agentFlag,
  parseAgent,
  parseRunnable,
  providerName,
  requireReplaceable,
  type ThreadLink,
  verifyLink,
} from "./tasks/links.ts";
export { presentRelated, presentTask, presentTasks } from "./tasks/present.ts";
export { ID_RANGE, idsOf, nameOf, numberIn, resolveTask, resolveTasks } from "./tasks/resolve.ts";
export type { FinishedDay, TaskStats } from "./tasks/stats.ts";
export { partBefore } from "./tasks/versions.ts";
export { viewAuthors } from "./tasks/view-record.ts";
export { watchTasks } from "./tasks/watch.ts";
export type { TaskEvent } from "./tasks/watch-events.ts";
export { parseInstant } from "./tasks/when.ts";
export { type MemberInfo, sameName } from "./team/members.ts";
export { changeSettings, readSettings } from "./team/settings.ts";
export { EMBEDDED, type RelayAddress } from "./transport/address.ts";
export { relayBase } from "./transport/http.ts";
export type { ProjectHealth, SyncReport } from "./upkeep/sync-report.ts";
export { Alarm } from "./util/alarm.ts";
export { localDay } from "./util/day.ts";
export { readSection, withoutSection, withSection } from "./util/marked-section.ts";
export { pause } from "./util/pause.ts";
export { Queue } from "./util/queue.ts";
export { boundary, shorten } from "./util/shorten.ts";
export { appendBlock, type FileText, lineEnding, removeBlock, splice, UneditableError } from "./util/text-blocks.ts";
export { parseZone } from "./util/time-zone.ts";
export { unwrapOnDevice, wrapForDevice } from "./writes/key-changes.ts";
