import { displayLike, type Status } from "@openmates/protocol/vocabulary";
import {
  Bot,
  CalendarDays,
  CircleUserRound,
  CloudUpload,
  Gauge,
  GitMerge,
  Hourglass,
  ListTree,
  Milestone,
} from "lucide-preact";
import type { JSX } from "preact";
import { hueOf } from "./format.ts";
import { Initial } from "./parts.tsx";
import { dueOf, type Item, isAiName, PRIORITY_NAMES, STATUS_NAMES } from "./vocabulary.ts";

const EXCLAMATION = "M8 4.8v3.6M8 11.1v.1";

/** Drawn in a ring, or cut out of a disc. Each status differs in shape as well as in colour. */
const STATUS_SHAPES: Record<Status, { fill?: string; cut?: string }> = {
  backlog: {},
  todo: {},
  in_progress: { fill: "M8 4.2a3.8 3.8 0 0 1 0 7.6z" },
  awaiting_approval: { fill: "M8 8V4.2A3.8 3.8 0 1 1 4.2 8z" },
  blocked: { cut: "M5.2 8h5.6" },
  failed: { cut: EXCLAMATION },
  done: { cut: "m5.2 8.2 2 2 3.7-4" },
  cancelled: { cut: "m5.7 5.7 4.6 4.6m0-4.6-4.6 4.6" },
};

/** @param props.named - Nothing beside it says the status in words. */
export function StatusIcon({ status, named }: { status: Status; named?: boolean }): JSX.Element {
  const name = STATUS_NAMES[status];
  const { fill, cut } = STATUS_SHAPES[status];
  return (
    <svg class={`status ${status}`} viewBox="0 0 16 16" role="img" aria-hidden={!named} aria-label={name}>
      <circle cx="8" cy="8" r="6.2" fill={cut ? "currentColor" : "none"} />
      {fill && <path d={fill} fill="currentColor" stroke="none" />}
      {cut && <path class="cut" d={cut} />}
    </svg>
  );
}

const BARS = ["M2 9h3v4.5H2z", "M6.5 6h3v7.5h-3z", "M11 2.5h3v11h-3z"];

export function PriorityIcon({ priority, named }: { priority: number; named?: boolean }): JSX.Element {
  const name = PRIORITY_NAMES[priority];
  const urgent = priority > BARS.length;
  return (
    <svg class={`priority p${priority}`} viewBox="0 0 16 16" role="img" aria-hidden={!named} aria-label={name}>
      {urgent ? <rect x="1.5" y="1.5" width="13" height="13" rx="3.5" /> : <path d={BARS.join("")} opacity=".28" />}
      {urgent ? <path class="cut" d={EXCLAMATION} /> : <path d={BARS.slice(0, priority).join("")} />}
    </svg>
  );
}

/** People are round and agents are square. Give `ai` where it is known, since a person may take any name. */
export function Avatar({ name, ai = isAiName(name) }: { name: string | null; ai?: boolean }): JSX.Element {
  if (name === null) return <CircleUserRound class="nobody" />;
  if (!ai) return <Initial name={name} />;
  return (
    <span class="avatar square agent" data-agent={name} aria-hidden="true">
      <Bot />
    </span>
  );
}

/** Whoever holds the task, or else is assigned it. */
export function Holder({ task }: { task: Item }): JSX.Element {
  const name = task.claimed_by ?? task.assignee_name;
  return (
    <span class="holder" role="img" aria-label={name ?? "Unassigned"} title={name ?? "Unassigned"}>
      <Avatar name={name} ai={task.claimed_by ? undefined : task.assignee_type !== "user"} />
    </span>
  );
}

export function LabelDot({ label }: { label: string }): JSX.Element {
  return <span class="dot" style={{ "--hue": hueOf(label) }} />;
}

export function Label({ label }: { label: string }): JSX.Element {
  return (
    <span class="chip">
      <LabelDot label={label} />
      <span class="clip">{label}</span>
    </span>
  );
}

const MOST_LABELS = 3;

/** What is worth knowing at a glance, the most pressing first. */
export function Chips({ task }: { task: Item }): JSX.Element {
  const { subtask_progress: subtasks, merge_status: merge, labels } = task;
  const waiting = task.waiting_on.map((id) => displayLike(task, id));
  const due = dueOf(task);
  return (
    <>
      {task.pending && (
        <span class="chip warn">
          <CloudUpload /> Queued
        </span>
      )}
      {merge && merge !== "unmerged" && (
        <span class={`chip ${merge === "failed" ? "bad" : "note"}`}>
          <GitMerge /> Merge {merge}
        </span>
      )}
      {due && (
        <span class={`chip ${due.late ? "bad" : ""}`} title={due.late ? "Overdue" : "Due"}>
          <CalendarDays /> {due.text}
        </span>
      )}
      {task.estimate !== null && (
        <span class="chip" title="Estimate">
          <Gauge /> {task.estimate}
        </span>
      )}
      {task.milestone && (
        <span class="chip" title={`Milestone: ${task.milestone}`}>
          <Milestone /> <span class="clip">{task.milestone}</span>
        </span>
      )}
      {waiting.length > 0 && (
        <span class="chip" title={`Waits for ${waiting.join(", ")}`}>
          <Hourglass /> {waiting.length > 1 ? `${waiting.length} tasks` : waiting[0]}
        </span>
      )}
      {subtasks && (
        <span class="chip" title="Subtasks finished">
          <ListTree /> {subtasks.closed}/{subtasks.total}
        </span>
      )}
      {labels.slice(0, MOST_LABELS).map((label) => (
        <Label key={label} label={label} />
      ))}
      {labels.length > MOST_LABELS && <span class="chip">+{labels.length - MOST_LABELS}</span>}
    </>
  );
}
