import { type Operation, readyListing, type Shape, sdkOperations } from "@openmates/sdk";
import { feedRows, inboxRows, taskInbox } from "./attention.ts";
import { claimAndLink } from "./claim.ts";
import { recordingOperations } from "./recording.ts";
import { activity, commented, milestones, pagedWhole, plain, type Result, row, rows, views, whole } from "./results.ts";
import type { InputSchema } from "./schema.ts";

export interface Tool {
  operation: Operation;
  /** In place of the operation's own, where an agent needs to be told more. */
  description?: string;
  /** The operation's inputs that an agent may give. */
  fields: string[];
  /** The inputs that an agent which is limited to one task may give. If this is absent, such an agent lacks the tool. */
  scopedFields?: string[];
  /** Inputs that are optional for the operation, but required by the tool. */
  required?: string[];
  /** The inputs that `clear` may name, each with the value that empties it. Given directly, that value is passed over. */
  clears?: Record<string, unknown>;
  /** Inputs that the tool always gives. */
  fixed?: Record<string, unknown>;
  result: Result;
}

/** A tool as one agent has it. */
export interface OfferedTool extends Tool {
  /** The operation's fields that the agent may give, and the result's own. */
  shape: Shape;
  paging: Shape;
  schema(): InputSchema;
}

const FILTER = ["status", "labels", "priority", "assign", "parent", "all"];
const FURTHER_FILTERS = ["notLabels", "createdBy", "milestone", "dueBefore", "dueAfter", "updatedSince", "view"];
const CONTENT = ["title", "description", "priority", "due", "criteria"];

const anywhere = (...fields: string[]) => ({ fields, scopedFields: fields });

/** All that an agent can do. Nothing here approves, deletes, starts other agents, or touches members or projects. */
export const TOOLS = {
  list_tasks: {
    operation: sdkOperations["tasks.list"],
    description: "List open tasks as short rows, most pressing first. show_task has the full text",
    fields: [...FILTER, ...FURTHER_FILTERS, "sort", "deleted"],
    scopedFields: [...FILTER, "sort"],
    fixed: { total: true },
    result: rows,
  },
  ready_tasks: {
    operation: readyListing,
    fields: ["labels", "assign", "parent"],
    result: rows,
  },
  search_tasks: { operation: sdkOperations["tasks.search"], fields: ["text", "status", "all"], result: rows },
  show_task: {
    operation: sdkOperations["tasks.show"],
    description: "Read one task in full. Its comments are in read_activity",
    ...anywhere("id"),
    result: pagedWhole,
  },
  read_activity: {
    operation: sdkOperations["tasks.activity.list"],
    description: "Read a task's comments and status changes, oldest first. Answers and review feedback are here",
    ...anywhere("id", "cursor", "newestFirst"),
    result: activity,
  },
  read_inbox: { operation: taskInbox, fields: [], result: inboxRows },
  read_feed: {
    operation: sdkOperations.feed,
    description: "List the tasks that changed lately, with who did what",
    fields: ["since", "by"],
    result: feedRows,
  },
  list_milestones: { operation: sdkOperations["milestones.list"], fields: ["all"], result: milestones },
  list_views: { operation: sdkOperations["views.list"], fields: [], result: views },
  create_task: {
    operation: sdkOperations["tasks.create"],
    fields: [...CONTENT, "labels", "parent", "dependsOn", "discoveredFrom", "assign", "status", "deliveryId"],
    scopedFields: [...CONTENT, "labels", "parent", "dependsOn", "autoClaim", "deliveryId"],
    result: row,
  },
  update_task: {
    operation: sdkOperations["tasks.edit"],
    description: "Change the fields that you give. A description or criteria replace the whole of the old",
    fields: ["id", ...CONTENT, "addLabels", "removeLabels", "parent", "assign", "status"],
    scopedFields: ["id", ...CONTENT, "addLabels", "removeLabels"],
    clears: { description: "", criteria: [], due: null },
    result: row,
  },
  add_comment: {
    operation: sdkOperations["tasks.activity.add"],
    ...anywhere("id", "message", "deliveryId"),
    required: ["message"],
    result: commented,
  },
  add_dependency: { operation: sdkOperations["tasks.dependencies.add"], ...anywhere("id", "target"), result: row },
  remove_dependency: {
    operation: sdkOperations["tasks.dependencies.remove"],
    ...anywhere("id", "target"),
    result: row,
  },
  check_criteria: {
    operation: sdkOperations["tasks.criteria.check"],
    description: "Tick the acceptance criteria that you have verified",
    ...anywhere("id", "number"),
    result: row,
  },
  uncheck_criteria: { operation: sdkOperations["tasks.criteria.uncheck"], ...anywhere("id", "number"), result: row },
  claim_task: { operation: claimAndLink, fields: ["id", "labels", "parent"], result: whole },
  release_task: {
    operation: sdkOperations["tasks.release"],
    description: "Give back a claimed task that you will not finish",
    fields: ["id", "message"],
    result: row,
  },
  block_task: {
    operation: sdkOperations["tasks.block"],
    description:
      "Stop work on a task until you get an answer or something that you lack. Put your question in reasonText",
    ...anywhere("id", "reasonText", "reasonCode"),
    result: row,
  },
  submit_task: {
    operation: sdkOperations["tasks.submit"],
    description:
      "Hand in finished work for a person's approval. Say in message what you did and how you checked it. The reviewer gets only commits whose subject names the task",
    ...anywhere("id", "message"),
    result: row,
  },
  set_recording: {
    operation: recordingOperations["projects.recording"],
    description:
      "Save the user's answer to whether their requests are recorded as tasks, or forget it. Never choose for them",
    fields: ["choice"],
    required: ["choice"],
    result: plain,
  },
} satisfies Record<string, Tool>;

export type ToolName = keyof typeof TOOLS;
