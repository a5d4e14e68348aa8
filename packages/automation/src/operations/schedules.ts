import { about, type Context, count, flag, operation, optional, shortText } from "@openmates/sdk";
import * as z from "zod/mini";
import type {
  ScheduleHistory,
  ScheduleList,
  ScheduleResult,
  ScheduleRun,
  ShownSchedule,
} from "../results/schedules.ts";
import type { DeletedResult } from "../results/skills.ts";
import { scheduleFields } from "../schedules/fields.ts";
import { shownHash } from "./fields.ts";

const manage = () => import("../schedules/manage.ts");
const present = () => import("../schedules/present.ts");
const scheduleId = () => about(z.string(), "A schedule's id or title");
const sendersSecret = () =>
  optional(z.string(), "The signing secret that the webhook's sender issued, in place of a new one");

/** What an agent writes waits for approval. A webhook is left out, since it has a secret. */
const AGENT_FIELDS = [
  "title",
  "every",
  "at",
  "on",
  "cron",
  "zone",
  "description",
  "assign",
  "priority",
  "labels",
  "criteria",
  "dueIn",
  "agent",
  "model",
  "skill",
] as const;

function onSchedule<Output>(description: string, run: (input: { id: string }, context: Context) => Promise<Output>) {
  return operation({ description, args: ["id"], input: () => ({ id: scheduleId() }), run });
}

export const scheduleOperations = {
  "schedules.create": operation({
    description: "Make a task repeat, by the clock or on each delivery of a webhook",
    agentShell: AGENT_FIELDS,
    input: () => ({
      title: about(shortText("title"), "Each task's title"),
      ...scheduleFields(),
      webhook: flag("Start it by an HTTP POST instead of the clock"),
      secret: sendersSecret(),
    }),
    run: async (input, context): Promise<ScheduleResult> => (await manage()).createSchedule(input, context),
  }),
  "schedules.edit": operation({
    description: "Change a schedule. The tasks that it has made stay as they are",
    agentShell: ["id", "ifVersion", ...AGENT_FIELDS],
    args: ["id"],
    input: () => ({
      id: scheduleId(),
      title: optional(shortText("title"), "Each task's title"),
      ...scheduleFields(),
      ifVersion: count("Refuse unless the schedule is still at this version"),
    }),
    run: async (input, context): Promise<ScheduleResult> => (await manage()).editSchedule(input, context),
  }),
  "schedules.list": operation({
    description: "List the schedules and their next times",
    access: "read",
    run: async (_input, context): Promise<ScheduleList> => (await present()).listSchedules(context),
  }),
  "schedules.show": operation({
    description: "Show a schedule",
    access: "read",
    args: ["id"],
    input: () => ({ id: scheduleId() }),
    run: async (input, context): Promise<ShownSchedule> => (await present()).showSchedule(input, context),
  }),
  "schedules.history": operation({
    description: "List the tasks that a schedule has made, newest first",
    access: "read",
    args: ["id"],
    input: () => ({ id: scheduleId(), limit: count("At most this many (default 50)") }),
    run: async (input, context): Promise<ScheduleHistory> => (await present()).scheduleHistory(input, context),
  }),
  "schedules.pause": onSchedule<ScheduleResult>("Stop a schedule until it is resumed", async (...call) =>
    (await manage()).pauseSchedule(...call),
  ),
  "schedules.resume": onSchedule<ScheduleResult>("Go on from now, without making up for the pause", async (...call) =>
    (await manage()).resumeSchedule(...call),
  ),
  "schedules.rotate": operation({
    description: "Replace a webhook's secret, with a new one or with one that its sender issued",
    needsComputer: "change a webhook",
    args: ["id"],
    input: () => ({ id: scheduleId(), secret: sendersSecret() }),
    run: async (input, context): Promise<ScheduleResult> => (await manage()).rotateSecret(input, context),
  }),
  "schedules.run": operation({
    description: "Make a schedule's task now, and queue any run of it",
    args: ["id"],
    input: () => ({ id: scheduleId(), on: optional(z.string(), "The computer for the run. By default this one") }),
    run: async (input, context): Promise<ScheduleRun> => (await manage()).runSchedule(input, context),
  }),
  "schedules.delete": onSchedule<DeletedResult>("Erase a schedule and its history. Its tasks stay", async (...call) =>
    (await manage()).deleteSchedule(...call),
  ),
  "schedules.approve": operation({
    description: "Let this computer's runner start a schedule, exactly as shown",
    args: ["id", "hash"],
    input: () => ({ id: scheduleId(), hash: shownHash() }),
    run: async (input, context): Promise<ShownSchedule> => (await manage()).approveSchedule(input, context),
  }),
};
