import type { ActiveAi, Status } from "@openmates/sdk";

export interface Schedule {
  schedule_id: string;
  title: string;
  description: string;
  labels: string[];
  criteria: string[];
  priority: number;
  assignee_name: string | null;
  due_in_days: number | null;
  /** In words, such as `weekdays at 09:00`. */
  when: string;
  /** Null for a webhook. */
  cron: string | null;
  zone: string;
  webhook_url: string | null;
  /** The members with a device that holds the webhook's secret. Only such a device takes its deliveries. */
  receivers: string[];
  receives_here: boolean;
  /** Whether each task is also run, which takes a runner. */
  runs: boolean;
  agent: ActiveAi | null;
  model: string | null;
  skill: string | null;
  paused: boolean;
  /** Why a device's removal has paused it, and what ends that. Resuming does not. */
  hold: string | null;
  next_times: number[];
  /** All who had a hand in it since it was last approved on this computer. */
  authors: string[];
  hash: string;
  /** Whether this computer's runner passes it over, or it is on hold, until `schedules approve`. */
  needs_approval: boolean;
  version: number;
}

export interface ScheduleResult {
  schedule: Schedule;
  /** Only from the call that made the secret. */
  webhook: { url: string; secret: string; curl: string } | null;
}

export interface Occurrence {
  trigger: "time" | "manual" | "webhook";
  /** When it was due, or its delivery arrived. */
  scheduled_at: number;
  created_at: number;
  task_id: string;
  /** Null, like `status`, once the task is deleted. */
  short_id: string | null;
  status: Status | null;
  /** The state of the task's newest run. */
  run_state: string | null;
}
