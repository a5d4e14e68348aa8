import type { InboxItem } from "@openmates/sdk";
import {
  AlarmClock,
  AtSign,
  CalendarX,
  CircleAlert,
  CirclePause,
  Eye,
  LaptopMinimal,
  LockOpen,
  type LucideIcon,
  MessageCircleQuestion,
  MessageSquare,
  Moon,
  Pencil,
  ShieldQuestion,
  Smartphone,
  Undo2,
  UserRoundCheck,
} from "lucide-preact";
import { pathTo } from "../data/projects.ts";
import { dotted, inWords } from "../ui/format.ts";
import { withStatusName } from "../ui/vocabulary.ts";

const KINDS: Record<string, [name: string, icon: LucideIcon, tone: string]> = {
  review: ["Review", Eye, "note"],
  question: ["Question", MessageCircleQuestion, "warn"],
  run_approval: ["Run approval", ShieldQuestion, "warn"],
  run_failed: ["Failed run", CircleAlert, "bad"],
  run_interrupted: ["Interrupted run", CirclePause, "warn"],
  assistant_failed: ["Failed", CircleAlert, "bad"],
  assistant_idle: ["Not running", CirclePause, "warn"],
  queue_paused: ["Queue paused", CircleAlert, "bad"],
  removed_device: ["Removed device", LaptopMinimal, "warn"],
  new_browser: ["New browser", Smartphone, "warn"],
  rejected: ["Sent back", Undo2, "warn"],
  assigned: ["Assigned to you", UserRoundCheck, "note"],
  mention: ["Mentioned", AtSign, "note"],
  unblocked: ["Unblocked", LockOpen, "good"],
  comment: ["Comment", MessageSquare, ""],
  changed: ["Changed", Pencil, ""],
  reminder: ["Reminder", AlarmClock, "note"],
  overdue: ["Overdue", CalendarX, "bad"],
  quiet_claim: ["Gone quiet", Moon, ""],
};

export const kindOf = ({ kind }: InboxItem): (typeof KINDS)[string] =>
  KINDS[kind] ?? [inWords(kind), CircleAlert, "warn"];

export function summaryOf(item: InboxItem): string {
  const { by, count = 1, detail, for_others, snoozed_until } = item;
  const said = detail && ["changed", "unblocked"].includes(item.kind) ? withStatusName(detail) : detail;
  const who = by && (count > 1 ? `${by} and ${count - 1} more` : by);
  return dotted(kindOf(item)[0], snoozed_until ? "Snoozed" : for_others && "For others", who, said?.slice(0, 300));
}

export function pathOf({ kind, short_id, task_id, project_id }: InboxItem): string {
  const task = short_id ?? task_id;
  const screen = kind === "review" || kind === "queue_paused" ? "review" : "task";
  return pathTo(task ? `${screen}/${task}` : "overview", project_id);
}
