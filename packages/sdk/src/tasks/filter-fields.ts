import {
  choice,
  date,
  flag,
  labels,
  optional,
  optionalText,
  optionalTexts,
  type Parsed,
  several,
} from "../input/fields.ts";
import { priority, status } from "../model/words.ts";

/** The filters that make sense where the status is already decided. */
export function readyFields() {
  return {
    labels: labels("Only tasks with all of these labels"),
    notLabels: labels("With none of these labels"),
    priority: optional(several(priority()), "Only these priorities"),
    assign: optionalTexts("Assigned to any of: user (me), a member, an AI, or unassigned"),
    createdBy: optionalTexts("Created by me or a member"),
    milestone: optionalText("In this milestone, or none"),
    dueBefore: optional(date(), "Due before this date"),
    dueAfter: optional(date(), "Due after this date"),
    updatedSince: optional(date(), "Edited since: monday, 3d"),
    parent: optionalText("Only the subtasks of this task"),
    autoClaim: flag("Only tasks that are offered to any free runner"),
    view: optionalText("In this saved view"),
  };
}

export function filterFields() {
  return {
    status: optional(several(status()), "Only these statuses"),
    ...readyFields(),
    all: flag("Include done and cancelled tasks"),
  };
}

export type Filter = Parsed<ReturnType<typeof filterFields>>;

export const SORT_KEYS = ["priority", "due", "id", "created", "updated", "title", "status", "position"] as const;

/** What a list can be sorted by. */
export type SortKey = (typeof SORT_KEYS)[number];

export const searchField = () => optionalText("Only tasks that hold all of these words");
export const allProjectsField = () => flag("Look in all your projects");

export function orderFields() {
  return { sort: optional(choice("sort key", SORT_KEYS), "The order"), reverse: flag("Turn the order round") };
}
