import { choice, labels, optional, priority, several, shortText } from "@openmates/sdk";
import * as z from "zod/mini";
import { MOST_DESCRIPTION } from "../records/schedule-kind.ts";

const RHYTHM_ALIASES = { hour: "hourly", day: "daily", weekday: "weekdays", week: "weekly" } as const;

export function scheduleFields() {
  return {
    every: optional(choice("rhythm", ["hourly", "daily", "weekdays", "weekly"], RHYTHM_ALIASES), "How often"),
    at: optional(z.string(), "The time of day (default 09:00), or for hourly a minute such as :15"),
    on: optional(several(z.string()).check(z.minLength(1)), "For weekly, a day (default Monday)"),
    cron: optional(z.string(), 'A pattern such as "30 9 * * 1-5", instead of a rhythm'),
    zone: optional(z.string(), "A time zone such as Europe/Berlin. By default this device's"),
    description: optional(z.string().check(z.maxLength(MOST_DESCRIPTION)), "Each task's details, in Markdown"),
    assign: optional(z.string(), "user (me), a member's name or unassigned"),
    priority: optional(priority(), "Each task's priority"),
    labels: labels("Each task's labels"),
    criteria: optional(several(shortText("criterion")), "Each task's acceptance criteria"),
    dueIn: optional(z.nullable(z.int().check(z.gte(0), z.lte(3650))), "Days until each task is due; 0 is the same day"),
    agent: optional(z.string(), "Have a runner start this agent on each task, or none"),
    model: optional(z.string(), "The agent's model, or none"),
    skill: optional(z.string(), "Have a runner work on each task with this skill, or none"),
    receiver: optional(
      several(z.string()),
      "For a webhook, another member's computer that may know its secret and take its deliveries, or none",
    ),
  };
}
