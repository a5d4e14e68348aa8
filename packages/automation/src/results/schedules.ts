import type { ActiveAi, Status } from "@openmates/sdk";
import type { RunState } from "../states.ts";
import type { Rhythm } from "../time/wording.ts";

export type { Rhythm };

/** A task that repeats, by the clock or on each delivery of a webhook. */
export interface Schedule {
  /** Its id. */
  schedule_id: string;
  /** Each task's title. */
  title: string;
  /** Each task's details. */
  description: string;
  /** Each task's labels. */
  labels: string[];
  /** Each task's acceptance criteria. */
  criteria: string[];
  /** Each task's priority, from 0 to 4. */
  priority: number;
  /** The member whom each task is assigned to. */
  assignee_name: string | null;
  /** Days until each task is due. */
  due_in_days: number | null;
  /** In words, such as `weekdays at 09:00`. */
  when: string;
  /** The same in parts. Empty for a webhook, or a pattern that has no such words. */
  rhythm: Rhythm;
  /** Null for a webhook. */
  cron: string | null;
  /** The time zone of its times. */
  zone: string;
  /** Where a sender posts its deliveries. */
  webhook_url: string | null;
  /** The members with a device that holds the webhook's secret. Only such a device takes its deliveries. */
  receivers: string[];
  /** Whether this device holds the secret. */
  receives_here: boolean;
  /** How many deliveries wait on the relay. Only `schedules.list` and `schedules.show` ask it. Null if it is not known. */
  waiting: number | null;
  /** Whether each task is also run, which takes a runner. */
  runs: boolean;
  /** The agent for each run. */
  agent: ActiveAi | null;
  /** The model for each run. */
  model: string | null;
  /** The skill for each run. */
  skill: string | null;
  /** Whether it is paused or on hold. */
  paused: boolean;
  /** Why a device's removal has paused it, and what ends that. Resuming does not. */
  hold: string | null;
  /** When its next few tasks are due to be made. */
  next_times: number[];
  /** Everyone who has edited it since it was last approved on this computer. */
  authors: string[];
  /** Pass it to `schedules.approve`. */
  hash: string;
  /** Whether this computer's runner passes it over, or it is on hold, until `schedules.approve`. */
  needs_approval: boolean;
  /** Pass it as `ifVersion` to edit only what was read. */
  version: number;
}

/** One schedule. */
export interface ShownSchedule {
  /** The schedule, after the call. */
  schedule: Schedule;
}

/** A schedule that was made or changed. */
export interface ScheduleResult extends ShownSchedule {
  /** Only from the call that made the secret. Null if the sender's own was given. */
  webhook: {
    /** Where a sender posts its deliveries. */
    url: string;
    /** What the sender signs them with. It is never shown again. */
    secret: string;
    /** A shell command that sends one. */
    curl: string;
  } | null;
}

/** One task that a schedule made. */
export interface Occurrence {
  /** What made it. */
  trigger: "time" | "manual" | "webhook";
  /** When it was due, or its delivery arrived. */
  scheduled_at: number;
  /** When it was made. */
  created_at: number;
  /** The task's id. */
  task_id: string;
  /** Null, like `status`, once the task is deleted. */
  short_id: string | null;
  /** The same with the project's key, such as `WEB-12`, if it has one. Show it in place of `short_id`. */
  display_id?: string;
  /** The task's status now. */
  status: Status | null;
  /** The state of the task's newest run. */
  run_state: RunState | null;
  /** Whether that run has begun, and nothing is at work on it. */
  run_interrupted: boolean;
}

/** A project's schedules. */
export interface ScheduleList {
  /** The one that is due first comes first. */
  schedules: Schedule[];
}

/** The tasks that a schedule has made. */
export interface ScheduleHistory {
  /** Newest first. */
  occurrences: Occurrence[];
}

/** The result of running a schedule by hand. */
export interface ScheduleRun {
  /** The task that it made. */
  occurrence: Occurrence;
}
