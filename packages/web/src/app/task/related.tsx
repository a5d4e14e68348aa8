import { isClosed } from "@openmates/protocol/vocabulary";
import type { RelatedTask } from "@openmates/sdk";
import type { ComponentChildren, JSX } from "preact";
import { StatusIcon } from "../ui/marks.tsx";
import { nameOf, taskPath } from "../ui/vocabulary.ts";

export function Related({ task, children }: { task: RelatedTask; children?: ComponentChildren }): JSX.Element {
  return (
    <a class="row related" href={taskPath(task)} title={task.title}>
      <StatusIcon status={task.status} named />
      <span class="task-id">{nameOf(task)}</span>
      <span class={`grow clip ${isClosed(task.status) ? "muted" : ""}`}>{task.title}</span>
      {children}
    </a>
  );
}
