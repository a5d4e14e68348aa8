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
import { screenOf } from "./inbox-words.ts";

const KINDS: Record<string, [icon: LucideIcon, tone: string]> = {
  review: [Eye, "note"],
  question: [MessageCircleQuestion, "warn"],
  run_approval: [ShieldQuestion, "warn"],
  run_failed: [CircleAlert, "bad"],
  run_interrupted: [CirclePause, "warn"],
  assistant_failed: [CircleAlert, "bad"],
  assistant_idle: [CirclePause, "warn"],
  queue_paused: [CircleAlert, "bad"],
  removed_device: [LaptopMinimal, "warn"],
  new_browser: [Smartphone, "warn"],
  rejected: [Undo2, "warn"],
  assigned: [UserRoundCheck, "note"],
  mention: [AtSign, "note"],
  unblocked: [LockOpen, "good"],
  comment: [MessageSquare, ""],
  changed: [Pencil, ""],
  reminder: [AlarmClock, "note"],
  overdue: [CalendarX, "bad"],
  quiet_claim: [Moon, ""],
};

export const kindOf = ({ kind }: InboxItem): (typeof KINDS)[string] => KINDS[kind] ?? [CircleAlert, "warn"];

export const pathOf = (item: InboxItem): string => pathTo(screenOf(item), item.project_id);
