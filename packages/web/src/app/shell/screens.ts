import {
  Activity,
  CalendarClock,
  ChartColumn,
  House,
  type LucideIcon,
  MessagesSquare,
  Milestone,
  Newspaper,
  Settings2,
  SquareKanban,
  Trash2,
} from "lucide-preact";
import type { ComponentType } from "preact";

export interface Screen {
  /** It lives at `/PROJECT/path`, and is given what follows that as `id`. */
  path: string;
  title: string;
  /** Lists it in the sidebar and the command palette. */
  icon?: LucideIcon;
  /** `g` and then this key opens it. */
  key?: string;
  /** For a screen that is not listed: the one that it belongs under. */
  under?: string;
  load(): Promise<{ default: ComponentType<{ id?: string }> }>;
}

/** The home screen covers all projects, and is at `/`. */
export const HOME: Screen = {
  path: "",
  title: "Home",
  icon: House,
  key: "h",
  load: () => import("../screens/home.tsx"),
};

/** It covers all projects too. */
export const FEED: Screen = {
  path: "feed",
  title: "Feed",
  icon: Newspaper,
  key: "f",
  load: () => import("../screens/feed.tsx"),
};

/** A project's screens, in the sidebar's order. */
// biome-ignore format: one line to a screen
export const SCREENS: Screen[] = [
  FEED,
  { path: "overview", title: "Overview", icon: ChartColumn, key: "o", load: () => import("../screens/overview.tsx") },
  { path: "tasks", title: "Tasks", icon: SquareKanban, key: "t", load: () => import("../screens/tasks.tsx") },
  { path: "mine", title: "My tasks", load: () => import("../screens/mine.tsx") },
  { path: "task", title: "Task", under: "tasks", load: () => import("../screens/task.tsx") },
  { path: "review", title: "Review", under: "tasks", load: () => import("../screens/review.tsx") },
  { path: "milestones", title: "Milestones", icon: Milestone, key: "m", load: () => import("../screens/milestones.tsx") },
  { path: "runs", title: "Runs", icon: Activity, key: "r", load: () => import("../screens/runs.tsx") },
  { path: "automation", title: "Automation", icon: CalendarClock, key: "a", load: () => import("../screens/automation.tsx") },
  { path: "chat", title: "Chat", icon: MessagesSquare, key: "c", load: () => import("../screens/chat.tsx") },
  { path: "project", title: "Project", icon: Settings2, key: "p", load: () => import("../screens/project.tsx") },
  { path: "trash", title: "Trash", icon: Trash2, load: () => import("../screens/trash.tsx") },
];
